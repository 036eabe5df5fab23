// Stands in for the language support of the C++ library: traits, pairs, tuples, and the C library's names.
#pragma once
#include <libc.h>

void *operator new(size_t, void *) noexcept;
void *operator new[](size_t, void *) noexcept;

// Lowering turns calls of these into instructions.
template <class T> T *__rmacheck_allocate(size_t count);
template <class T> void __rmacheck_fill(T *first, size_t count, T value);
template <class T> T __rmacheck_any();
void __rmacheck_free(const void *);
void __rmacheck_outgrow(const void *);

// Copies bytes from a block that is about to die, which says all that the copy could.
void __rmacheck_relocate(void *, const void *, size_t);

namespace std {
using ::size_t, ::ptrdiff_t, ::intptr_t, ::uintptr_t, ::FILE;
using ::int8_t, ::int16_t, ::int32_t, ::int64_t, ::uint8_t, ::uint16_t, ::uint32_t, ::uint64_t;
using ::int_fast32_t, ::int_fast64_t, ::uint_fast32_t, ::uint_fast64_t, ::intmax_t, ::uintmax_t;
using ::malloc, ::calloc, ::realloc, ::aligned_alloc, ::free, ::exit, ::abort, ::getenv, ::atoi, ::atol, ::atof, ::rand;
using ::memcpy, ::memmove, ::memset, ::memcmp, ::strcmp, ::strncmp, ::strlen, ::strcpy, ::strncpy, ::strtol;
using ::atoll, ::strtoll, ::strtoul, ::strtoull, ::labs, ::strcat, ::strchr, ::strstr;
using ::fopen, ::fclose, ::fread, ::fwrite, ::sscanf;
using ::printf, ::fprintf, ::sprintf, ::snprintf, ::puts, ::fflush;
using ::fabs, ::sqrt, ::pow, ::floor, ::ceil, ::exp, ::log, ::log2, ::round, ::sin, ::cos, ::tan;
using ::abs;
long abs(long);
double abs(double);
using nullptr_t = decltype(nullptr);
[[noreturn]] void terminate();

struct nothrow_t {};
extern const nothrow_t nothrow;
struct type_info {
    const char *name() const;
    bool operator==(const type_info &) const;
};

template <class T> struct initializer_list {
    const T *begin() const { return first_; }
    const T *end() const { return first_ + size_; }
    size_t size() const { return size_; }

private:
    const T *first_;
    size_t size_;
};

template <class T, T V> struct integral_constant {
    using type = integral_constant;
    static constexpr T value = V;
    constexpr operator T() const { return V; }
};
template <bool V> using bool_constant = integral_constant<bool, V>;
using true_type = bool_constant<true>;
using false_type = bool_constant<false>;
template <class...> using void_t = void;

template <bool, class T = void> struct enable_if {};
template <class T> struct enable_if<true, T> { using type = T; };
template <bool B, class T = void> using enable_if_t = typename enable_if<B, T>::type;
template <bool, class T, class F> struct conditional { using type = T; };
template <class T, class F> struct conditional<false, T, F> { using type = F; };
template <bool B, class T, class F> using conditional_t = typename conditional<B, T, F>::type;

#define __RMACHECK_TRANSFORM(name, builtin) \
    template <class T> struct name { using type = builtin(T); }; \
    template <class T> using name##_t = typename name<T>::type;
__RMACHECK_TRANSFORM(decay, __decay)
__RMACHECK_TRANSFORM(remove_const, __remove_const)
__RMACHECK_TRANSFORM(remove_cv, __remove_cv)
__RMACHECK_TRANSFORM(remove_extent, __remove_extent)
__RMACHECK_TRANSFORM(remove_pointer, __remove_pointer)
__RMACHECK_TRANSFORM(remove_reference, __remove_reference_t)
__RMACHECK_TRANSFORM(make_signed, __make_signed)
__RMACHECK_TRANSFORM(make_unsigned, __make_unsigned)
__RMACHECK_TRANSFORM(underlying_type, __underlying_type)

#define __RMACHECK_TRAIT(name) \
    template <class T> struct name : bool_constant<__##name(T)> {}; \
    template <class T> constexpr bool name##_v = __##name(T);
__RMACHECK_TRAIT(is_arithmetic)
__RMACHECK_TRAIT(is_array)
__RMACHECK_TRAIT(is_class)
__RMACHECK_TRAIT(is_const)
__RMACHECK_TRAIT(is_enum)
__RMACHECK_TRAIT(is_floating_point)
__RMACHECK_TRAIT(is_integral)
__RMACHECK_TRAIT(is_lvalue_reference)
__RMACHECK_TRAIT(is_pointer)
__RMACHECK_TRAIT(is_reference)
__RMACHECK_TRAIT(is_rvalue_reference)
__RMACHECK_TRAIT(is_scalar)
__RMACHECK_TRAIT(is_signed)
__RMACHECK_TRAIT(is_standard_layout)
__RMACHECK_TRAIT(is_trivial)
__RMACHECK_TRAIT(is_trivially_copyable)
__RMACHECK_TRAIT(is_unsigned)
__RMACHECK_TRAIT(is_void)

template <class T, class... A> struct is_constructible : bool_constant<__is_constructible(T, A...)> {};

#define __RMACHECK_RELATION(name) \
    template <class T, class U> struct name : bool_constant<__##name(T, U)> {}; \
    template <class T, class U> constexpr bool name##_v = __##name(T, U);
__RMACHECK_RELATION(is_base_of)
__RMACHECK_RELATION(is_convertible)
__RMACHECK_RELATION(is_same)

template <class T> T &&declval() noexcept;
template <class T> constexpr remove_reference_t<T> &&move(T &&value) noexcept;
template <class T> constexpr T &&forward(remove_reference_t<T> &value) noexcept;
template <class T> constexpr T *addressof(T &value) noexcept;

template <class T> void swap(T &left, T &right) {
    T kept = std::move(left);
    left = std::move(right);
    right = std::move(kept);
}

template <class T, size_t N> void swap(T (&left)[N], T (&right)[N]) {
    for (size_t at = 0; at < N; ++at) std::swap(left[at], right[at]);
}

template <class T, class U = T> T exchange(T &place, U &&value) {
    T old = std::move(place);
    place = std::forward<U>(value);
    return old;
}

template <class F, class... A> auto invoke(F &&callable, A &&...arguments) -> decltype(callable(declval<A>()...)) {
    return callable(std::forward<A>(arguments)...);
}
template <class M, class C, class O, class... A> requires __is_function(M)
decltype(auto) invoke(M C::*method, O &&object, A &&...arguments) {
    if constexpr (__is_convertible(O &, const C &)) return (((C &)(const C &)object).*method)(std::forward<A>(arguments)...);
    else return (((C &)*object).*method)(std::forward<A>(arguments)...);
}

template <class T> struct numeric_limits {
    static constexpr bool is_signed = __is_signed(T), is_integer = __is_integral(T);
    static constexpr T max() {
        if constexpr (is_integer) return T(~0UL >> (64 - 8 * sizeof(T) + is_signed));
        else return sizeof(T) > 4 ? T(DBL_MAX) : T(FLT_MAX);
    }
    static constexpr T lowest() { return is_signed ? T(-max() - is_integer) : T(); }
    static constexpr T min() { return is_integer ? lowest() : sizeof(T) > 4 ? T(DBL_MIN) : T(FLT_MIN); }
    static constexpr T epsilon() { return sizeof(T) > 4 ? T(DBL_EPSILON) : T(FLT_EPSILON); }
    static T infinity(), quiet_NaN();
};

template <class A, class B> struct pair {
    A first;
    B second;
    static constexpr bool is_pair_ = true;
    constexpr pair() : first(), second() {}
    constexpr pair(const A &a, const B &b) : first(a), second(b) {}
    template <class C = A, class D = B> requires __is_constructible(A, C &&) && __is_constructible(B, D &&)
    constexpr pair(C &&a, D &&b) : first(std::forward<C>(a)), second(std::forward<D>(b)) {}
    template <class C, class D> pair(const pair<C, D> &other) : first(other.first), second(other.second) {}
    template <class C, class D> pair(pair<C, D> &&other) : first((C &&)other.first), second((D &&)other.second) {}
};
template <class A, class B> pair<A, B> make_pair(A a, B b) { return pair<A, B>(std::move(a), std::move(b)); }

template <class... T> struct tuple {};
template <class H, class... T> struct tuple<H, T...> {
    H head;
    [[no_unique_address]] tuple<T...> tail;
    tuple() : head(), tail() {}
    tuple(const H &first, const T &...rest) : head(first), tail(rest...) {}
    template <class G, class... U> requires(sizeof...(U) == sizeof...(T) && __is_constructible(H, G &&))
    tuple(G &&first, U &&...rest) : head(std::forward<G>(first)), tail(std::forward<U>(rest)...) {}
    template <class G, class... U> tuple(const tuple<G, U...> &other) : head(other.head), tail(other.tail) {}
    template <class G, class... U> tuple(tuple<G, U...> &&other) : head((G &&)other.head), tail(std::move(other.tail)) {}
    template <class G, class... U> tuple &operator=(tuple<G, U...> &&other) {
        head = (G &&)other.head;
        if constexpr (sizeof...(T) > 0) tail = std::move(other.tail);
        return *this;
    }
    template <class A, class B> tuple &operator=(pair<A, B> &&other) {
        head = (A &&)other.first;
        tail.head = (B &&)other.second;
        return *this;
    }
    template <class G, class... U> tuple &operator=(const tuple<G, U...> &other) {
        head = other.head;
        if constexpr (sizeof...(T) > 0) tail = other.tail;
        return *this;
    }
    template <class A, class B> tuple &operator=(const pair<A, B> &other) {
        head = other.first;
        tail.head = other.second;
        return *this;
    }
};
template <class... T> tuple(T...) -> tuple<T...>;
template <class... T> tuple<T...> make_tuple(T... values) { return tuple<T...>(std::move(values)...); }
template <class... T> tuple<T &...> tie(T &...places) { return tuple<T &...>(places...); }

template <class T> constexpr bool __refers = false;
template <template <class...> class W, class... T> constexpr bool __refers<W<T...>> = (__is_lvalue_reference(T) || ...);
template <size_t I, class T> auto &__item(T &whole) {
    if constexpr (requires { whole.first; }) {
        if constexpr (I == 0) return whole.first;
        else return whole.second;
    } else if constexpr (!requires { whole.head; }) return whole[I];
    else if constexpr (I == 0) return whole.head;
    else return __item<I - 1>(whole.tail);
}
template <size_t I, class T> decltype(auto) get(T &&whole) {
    if constexpr (__is_lvalue_reference(T) || __refers<decay_t<T>>) return __item<I>(whole);
    else return std::move(__item<I>(whole));
}
template <class T> struct tuple_size;
template <class... T> struct tuple_size<tuple<T...>> : integral_constant<size_t, sizeof...(T)> {};
template <size_t I, class T> struct tuple_element { using type = remove_reference_t<decltype(get<I>(declval<T>()))>; };
template <size_t I, class T> using tuple_element_t = typename tuple_element<I, T>::type;
}
