// The rest of `namespace std`. A file gets the paragraphs whose names it misses, so that others need not parse them.

// advance
template <class I> void advance(I &position, ptrdiff_t count) { position = position + count; }

// ssize
template <class C> ptrdiff_t ssize(const C &items) { return std::size(items); }

// clamp
template <class T> constexpr T clamp(T value, T low, T high) { return value < low ? low : high < value ? high : value; }

// gcd lcm
template <class A, class B> constexpr auto gcd(A a, B b) {
    decltype(a + b) left = a < 0 ? -a : a, right = b < 0 ? -b : b;
    while (right != 0) right = std::exchange(left, right) % right;
    return left;
}
template <class A, class B> constexpr auto lcm(A a, B b) {
    auto multiple = a && b ? a / std::gcd(a, b) * b : 0;
    return multiple < 0 ? -multiple : multiple;
}

// tuple_size_v
template <class A, class B> struct tuple_size<pair<A, B>> : integral_constant<size_t, 2> {};
template <class T> constexpr size_t tuple_size_v = tuple_size<decay_t<T>>::value;

// extent extent_v
template <class T, unsigned I = 0> struct extent : integral_constant<size_t, __array_extent(T, I)> {};
template <class T, unsigned I = 0> constexpr size_t extent_v = extent<T, I>::value;

// integer_sequence index_sequence make_integer_sequence make_index_sequence index_sequence_for
template <class T, T... I> struct integer_sequence { static constexpr size_t size() { return sizeof...(I); } };
template <size_t... I> using index_sequence = integer_sequence<size_t, I...>;
template <class T, T N> using make_integer_sequence = __make_integer_seq<integer_sequence, T, N>;
template <size_t N> using make_index_sequence = make_integer_sequence<size_t, N>;
template <class... T> using index_sequence_for = make_index_sequence<sizeof...(T)>;

// apply
template <class F, class... A> decltype(auto) __apply(F &function, const tuple<> &, A &...items) { return function(items...); }
template <class F, class T, class... A> requires requires(T whole) { whole.head; }
decltype(auto) __apply(F &function, T &rest, A &...items) { return __apply(function, rest.tail, items..., rest.head); }
template <class F, class T> requires requires(T whole) { whole.head; } decltype(auto) apply(F &&function, T &&whole) {
    return std::__apply(function, whole);
}
template <class F, class T> requires requires(T whole) { whole.first; } decltype(auto) apply(F &&function, T &&whole) {
    return function(whole.first, whole.second);
}

// from_chars from_chars_result errc
enum class errc { invalid_argument = 22, result_out_of_range = 34 };
struct from_chars_result { const char *ptr; errc ec; };
template <class T> from_chars_result from_chars(const char *first, const char *last, T &number, int base = 10) {
    if constexpr (__is_integral(T)) number = strtol(__rmacheck_substring(first, 0, last - first), nullptr, base);
    else number = __rmacheck_any<T>();
    return {__rmacheck_any<char *>(), errc()};
}

// variant monostate get_if holds_alternative visit
struct monostate {};
template <size_t I, class... T> struct __alternatives { static void choose(); };
template <size_t I, class H, class... T> struct __alternatives<I, H, T...> : __alternatives<I + 1, T...> {
    using __alternatives<I + 1, T...>::choose;
    template <class U> requires requires(U &&value) { new H[1]{(U &&)value}; } // narrowing rules one out
    static integral_constant<size_t, I> choose(H, U &&);
};
template <class U, class H, class... T> constexpr size_t __index_of = 1 + __index_of<U, T...>;
template <class U, class... T> constexpr size_t __index_of<U, U, T...> = 0;
template <class H, class... T> constexpr size_t __largest = sizeof(H) > __largest<T...> ? sizeof(H) : __largest<T...>;
template <class H> constexpr size_t __largest<H> = sizeof(H);
template <class... T> struct variant {
    template <size_t I> using item = __type_pack_element<I, T...>;
    variant() : index_(0) { new (bytes_) item<0>(); }
    template <class U, size_t I = decltype(__alternatives<0, T...>::choose(declval<U>(), declval<U>()))::value>
    variant(U &&value) : index_(I) { new (bytes_) item<I>(std::forward<U>(value)); }
    variant(const variant &other) { take<const variant &>(other); }
    variant(variant &&other) { take<variant &&>(other); }
    ~variant() { destroy(); }
    variant &operator=(variant other) { return destroy(), take<variant &&>(other), *this; }
    template <class U, class... A> U &emplace(A &&...arguments) {
        destroy(), index_ = __index_of<U, T...>;
        return *new (bytes_) U(std::forward<A>(arguments)...);
    }
    size_t index() const { return index_; }
    template <size_t I> item<I> &held() const {
        if (index_ != I) throw exception();
        return *(item<I> *)bytes_;
    }
    template <size_t I, class F> decltype(auto) pass_to(F &function) const {
        if constexpr (I + 1 < sizeof...(T)) if (index_ != I) return pass_to<I + 1>(function);
        return function(*(item<I> *)bytes_);
    }
private:
    template <class From, size_t I = 0> void take(const variant &other) {
        using Source = conditional_t<__is_same(From, variant &&), item<I> &&, const item<I> &>;
        if (other.index_ == I) index_ = I, new (bytes_) item<I>((Source) * (item<I> *)other.bytes_);
        else if constexpr (I + 1 < sizeof...(T)) take<From, I + 1>(other);
    }
    template <size_t I = 0> void destroy() {
        using Item = item<I>;
        if (index_ == I) ((Item *)bytes_)->~Item();
        else if constexpr (I + 1 < sizeof...(T)) destroy<I + 1>();
    }
    char bytes_[__largest<T...>];
    size_t index_;
};
template <size_t I, class V> requires requires(V whole) { whole.index(); } auto &get(V &&whole) { return whole.template held<I>(); }
template <class U, class... T> U &get(const variant<T...> &whole) { return whole.template held<__index_of<U, T...>>(); }
template <class U, class... T> bool holds_alternative(const variant<T...> &whole) { return whole.index() == __index_of<U, T...>; }
template <class U, class... T> U *get_if(const variant<T...> *whole) {
    return whole && std::holds_alternative<U>(*whole) ? &std::get<U>(*whole) : nullptr;
}
template <class F, class... T> decltype(auto) visit(F &&function, const variant<T...> &whole) {
    return whole.template pass_to<0>(function);
}

// byte as_bytes as_writable_bytes
enum class byte : unsigned char {};
template <class S> auto as_bytes(S items) { return items.template reinterpreted_<const byte>(); }
template <class S> auto as_writable_bytes(S items) { return items.template reinterpreted_<byte>(); }

// back_inserter back_insert_iterator
template <class C> struct back_insert_iterator {
    back_insert_iterator &operator*() { return *this; }
    back_insert_iterator &operator++() { return *this; }
    back_insert_iterator &operator++(int) { return *this; }
    void operator=(const typename C::value_type &value) { items->push_back(value); }
    void operator=(typename C::value_type &&value) { items->push_back(std::move(value)); }
    C *items;
};
template <class C> back_insert_iterator<C> back_inserter(C &items) { return {&items}; }

// copy_if
template <class I, class O, class F> O copy_if(I first, I last, O out, F test) {
    for (ptrdiff_t at = 0, count = last - first; at < count; ++at)
        if (test(first[at])) *out = first[at], ++out;
    return out;
}

// remove_if remove
template <class I, class F> I remove_if(I first, I last, F test) {
    ptrdiff_t kept = 0;
    for (ptrdiff_t at = 0, count = last - first; at < count; ++at) {
        if (test(first[at])) continue;
        if (kept != at) first[kept] = std::move(first[at]);
        ++kept;
    }
    return first + kept;
}
template <class V> struct __equal_to {
    template <class T> bool operator()(const T &item) const { return item == value; }
    const V &value;
};
template <class I, class V> I remove(I first, I last, const V &value) {
    return std::remove_if(first, last, __equal_to<V>{value});
}
int remove(const char *);

// replace
template <class I, class V> void replace(I first, I last, const V &old, const V &value) {
    for (ptrdiff_t at = 0, count = last - first; at < count; ++at)
        if (first[at] == old) first[at] = value;
}

// generate generate_n
template <class I, class F> I generate_n(I out, ptrdiff_t count, F function) {
    for (ptrdiff_t at = 0; at < count; ++at, ++out) *out = function();
    return out;
}
template <class I, class F> void generate(I first, I last, F function) {
    std::generate_n<I, F>(first, last - first, function);
}

// swap_ranges
template <class I, class J> J swap_ranges(I first, I last, J other) {
    for (ptrdiff_t at = 0, count = last - first; at < count; ++at) std::swap(first[at], other[at]);
    return other + (last - first);
}

// partial_sum inclusive_scan
template <class I, class O, class F = plus<>> O partial_sum(I first, I last, O out, F function = F()) {
    decay_t<decltype(*first)> sum{};
    for (ptrdiff_t at = 0, count = last - first; at < count; ++at, ++out)
        *out = sum = at ? function(sum, first[at]) : first[0];
    return out;
}
template <class I, class O, class... F> O inclusive_scan(I first, I last, O out, F... function) {
    return std::partial_sum(first, last, out, function...);
}

// exclusive_scan
template <class I, class O, class V, class F = plus<>>
O exclusive_scan(I first, I last, O out, V sum, F function = F()) {
    for (ptrdiff_t at = 0, count = last - first; at < count; ++at, ++out)
        *out = std::exchange(sum, function(sum, first[at]));
    return out;
}

// adjacent_difference
template <class I, class O> O adjacent_difference(I first, I last, O out) {
    decay_t<decltype(*first)> before{};
    for (ptrdiff_t at = 0, count = last - first; at < count; ++at, ++out) {
        auto item = first[at];
        *out = item - std::exchange(before, item);
    }
    return out;
}

// mt19937 mt19937_64 minstd_rand minstd_rand0 default_random_engine random_device
struct __engine {
    using result_type = unsigned long;
    template <class... A> explicit __engine(A &&...) {}
    template <class... A> void seed(A &&...) {}
    void discard(result_type) {}
    result_type operator()() { return __rmacheck_any<result_type>(); }
    static result_type min(), max();
};
#define __RMACHECK_ENGINE(name) \
    struct name : __engine { \
        template <class... A> explicit name(A &&...) {} \
    };
__RMACHECK_ENGINE(mt19937)
__RMACHECK_ENGINE(mt19937_64)
__RMACHECK_ENGINE(minstd_rand)
__RMACHECK_ENGINE(minstd_rand0)
__RMACHECK_ENGINE(default_random_engine)
__RMACHECK_ENGINE(random_device)

// uniform_int_distribution
template <class T = int> struct uniform_int_distribution {
    using param_type = uniform_int_distribution;
    explicit uniform_int_distribution(T low = 0, T high = numeric_limits<T>::max()) : low_(low), high_(high) {}
    template <class G> T operator()(G &) const { return __rmacheck_draw(low_, high_); }
    template <class G> T operator()(G &engine, param_type range) const { return range(engine); }
    T low_, high_;
};

// uniform_real_distribution normal_distribution
template <class T = double> struct uniform_real_distribution {
    using param_type = uniform_real_distribution;
    explicit uniform_real_distribution(T = 0, T = 1) {}
    template <class G, class... P> T operator()(G &, P...) const { return __rmacheck_any<T>(); }
};
template <class T = double> struct normal_distribution : uniform_real_distribution<T> {
    explicit normal_distribution(T = 0, T = 1) {}
};

// valarray
template <class T> struct valarray {
    using value_type = T;
    valarray() {}
    explicit valarray(size_t count) { resize(count); }
    valarray(const T &value, size_t count) { resize(count, value); }
    valarray(const T *items, size_t count) { take(items, count); }
    valarray(initializer_list<T> items) { take(items.begin(), items.size()); }
    valarray(const valarray &other) { take(other.first_, other.size_); }
    valarray(valarray &&other) { swap(other); }
    ~valarray() { __rmacheck_free(first_); }
    valarray &operator=(const valarray &other) { return take(other.first_, other.size_), *this; }
    valarray &operator=(valarray &&other) { return valarray(std::move(other)).swap(*this), *this; }
    valarray &operator=(const T &value) { return resize(size_, value), *this; }
    T &operator[](size_t index) const { return first_[index]; }
    size_t size() const { return size_; }
    T *begin() const { return first_; }
    T *end() const { return first_ + size_; }
    void resize(size_t count, T value = T()) { make_room(count), std::fill_n(first_, count, value); }
    void swap(valarray &other) { std::swap(first_, other.first_), std::swap(size_, other.size_); }
    T sum() const, min() const, max() const;
    valarray operator-() const;
#define __RMACHECK_ELEMENTWISE(sign) \
    template <class U> valarray &operator sign##=(const U &); \
    template <class U> valarray operator sign(const U &) const; \
    friend valarray operator sign(const T &left, const valarray &right) { return right sign left; }
    __RMACHECK_ELEMENTWISE(+) __RMACHECK_ELEMENTWISE(-) __RMACHECK_ELEMENTWISE(*) __RMACHECK_ELEMENTWISE(/)
private:
    void make_room(size_t count) {
        if (first_ != nullptr && count == size_) return;
        __rmacheck_free(first_);
        first_ = __rmacheck_allocate<T>(size_ = count);
    }
    void take(const T *items, size_t count) { make_room(count), std::copy(items, items + count, first_); }
    T *first_ = nullptr;
    size_t size_ = 0;
};

// integral signed_integral unsigned_integral floating_point same_as convertible_to derived_from invocable
template <class T> concept integral = __is_integral(T);
template <class T> concept signed_integral = __is_integral(T) && __is_signed(T);
template <class T> concept unsigned_integral = __is_integral(T) && !__is_signed(T);
template <class T> concept floating_point = __is_floating_point(T);
template <class T, class U> concept same_as = __is_same(T, U);
template <class T, class U> concept convertible_to = __is_convertible(T, U);
template <class T, class U> concept derived_from = __is_base_of(U, T);
template <class F, class... A> concept invocable = requires(F function) { function(declval<A>()...); };

// ranges views
namespace ranges {
using std::begin, std::end, std::data, std::size;
template <class R> concept range = requires(R &items) { std::begin(items); };
template <class R> concept sized_range = requires(R &items) { std::size(items); };
template <class R> concept contiguous_range = requires(R &items) { std::data(items); };
template <class R> using range_value_t = decay_t<decltype(*std::begin(declval<R &>()))>;
#define __RMACHECK_ON_RANGE(name) \
    template <range R, class... A> auto name(R &&items, A &&...rest) \
        -> decltype(std::name(std::begin(items), std::end(items), rest...)) { \
        return std::name(std::begin(items), std::end(items), rest...); \
    } \
    template <class I, class... A> requires(!range<I>) auto name(I first, I last, A &&...rest) { \
        return std::name(first, last, rest...); \
    }
__RMACHECK_ON_RANGE(all_of) __RMACHECK_ON_RANGE(any_of) __RMACHECK_ON_RANGE(none_of) __RMACHECK_ON_RANGE(for_each)
__RMACHECK_ON_RANGE(copy) __RMACHECK_ON_RANGE(fill) __RMACHECK_ON_RANGE(iota) __RMACHECK_ON_RANGE(transform)
__RMACHECK_ON_RANGE(count) __RMACHECK_ON_RANGE(count_if) __RMACHECK_ON_RANGE(find) __RMACHECK_ON_RANGE(find_if)
__RMACHECK_ON_RANGE(lower_bound) __RMACHECK_ON_RANGE(upper_bound) __RMACHECK_ON_RANGE(distance)
__RMACHECK_ON_RANGE(max_element) __RMACHECK_ON_RANGE(min_element)
__RMACHECK_ON_RANGE(reverse) __RMACHECK_ON_RANGE(shuffle) __RMACHECK_ON_RANGE(sort) __RMACHECK_ON_RANGE(stable_sort)
template <class T> struct __number {
    T operator*() const { return at; }
    T operator[](ptrdiff_t index) const { return at + index; }
    __number &operator++() { return ++at, *this; }
    __number operator+(ptrdiff_t count) const { return {T(at + count)}; }
    ptrdiff_t operator-(__number first) const { return at - first.at; }
    bool operator!=(__number last) const { return at < last.at; }
    T at;
};
template <class T> struct iota_view {
    __number<T> begin() const { return {first}; }
    __number<T> end() const { return {last}; }
    size_t size() const { return last - first; }
    T first, last;
};
namespace views {
template <class T, class U> iota_view<T> iota(T first, U last) { return {first, T(last)}; }
}
}
namespace views = ranges::views;

// reference_wrapper ref cref
template <class T> struct reference_wrapper {
    reference_wrapper(T &item) : item_(&item) {}
    operator T &() const { return *item_; }
    T &get() const { return *item_; }
    template <class... A> decltype(auto) operator()(A &&...arguments) const { return get()(std::forward<A>(arguments)...); }
    T *item_;
};
template <class T> reference_wrapper<T> ref(T &item) { return item; }
template <class T> reference_wrapper<const T> cref(const T &item) { return item; }

// remove_cvref remove_cvref_t
__RMACHECK_TRANSFORM(remove_cvref, __remove_cvref)

// make_optional
template <class> struct optional;
template <class T> optional<decay_t<T>> make_optional(T &&value) { return std::forward<T>(value); }
template <class T, class... A> requires(sizeof...(A) > 0) optional<T> make_optional(A &&...arguments) {
    optional<T> made;
    made.emplace(std::forward<A>(arguments)...);
    return made;
}

// construct_at destroy_at
template <class T, class... A> T *construct_at(T *place, A &&...arguments) {
    return new (place) T(std::forward<A>(arguments)...);
}
template <class T> void destroy_at(T *item) { item->~T(); }

// bind mem_fn placeholders _1 _2 _3 _4
template <int N> struct __placeholder {};
namespace placeholders {
inline __placeholder<1> _1;
inline __placeholder<2> _2;
inline __placeholder<3> _3;
inline __placeholder<4> _4;
}
template <class T, class... A> T &__pick(T &bound, A &...) { return bound; }
template <int N, class A, class... R> auto &__pick(__placeholder<N> &, A &first, R &...rest) {
    __placeholder<N - 1> next;
    if constexpr (N == 1) return first;
    else return std::__pick(next, rest...);
}
template <class T, T...> struct __indexes {};
template <class F, class... B> struct __bound {
    template <size_t... I, class... A> decltype(auto) call(__indexes<size_t, I...>, A &...arguments) const {
        return std::invoke(function, std::__pick(std::get<I>(bound), arguments...)...);
    }
    template <class... A> decltype(auto) operator()(A &&...arguments) const {
        return call(__make_integer_seq<__indexes, size_t, sizeof...(B)>(), arguments...);
    }
    __bound(F &function, B &...bound) : function(std::move(function)), bound(std::move(bound)...) {}
    mutable F function;
    mutable tuple<B...> bound;
};
template <class F, class... B> __bound<F, B...> bind(F function, B... bound) { return __bound<F, B...>(function, bound...); }
template <class M> auto mem_fn(M method) {
    return [method](auto &&...arguments) -> decltype(auto) { return std::invoke(method, arguments...); };
}
