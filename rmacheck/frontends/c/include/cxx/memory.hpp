// What owns an object: smart pointers, optional and function.
#pragma once
#include <cxx/core.hpp>
#include <cxx/text.hpp>

#define __RMACHECK_POINTER(name, ...) \
    using element_type = remove_extent_t<T>; \
    using pointer = __VA_ARGS__; \
    pointer get() const { return item_; } \
    pointer operator->() const { return item_; } \
    __add_lvalue_reference(element_type) operator*() const { return *item_; } \
    __add_lvalue_reference(element_type) operator[](size_t index) const { return item_[index]; } \
    explicit operator bool() const { return item_ != nullptr; } \
    bool operator==(nullptr_t) const { return item_ == nullptr; } \
    bool operator!=(nullptr_t) const { return item_ != nullptr; } \
    bool operator==(const name &other) const { return item_ == other.item_; } \
    pointer item_ = nullptr;

namespace std {
template <class T> struct default_delete {
    void operator()(T *item) const { delete item; }
};
template <class T> struct default_delete<T[]> {
    void operator()(T *items) const { delete[] items; }
};

// A deleter may name another type than a pointer, as one for MPI's handles does.
template <class T, class D> struct __pointer_of { using type = T *; };
template <class T, class D> requires requires { typename D::pointer; }
struct __pointer_of<T, D> { using type = typename D::pointer; };

template <class T, class D = default_delete<T>> struct unique_ptr {
    __RMACHECK_POINTER(unique_ptr, typename __pointer_of<element_type, D>::type)
    unique_ptr(nullptr_t = nullptr) {}
    explicit unique_ptr(pointer item) : item_(item) {}
    unique_ptr(pointer item, D deleter) : item_(item), deleter_(std::move(deleter)) {}
    unique_ptr(unique_ptr &&other) : item_(other.release()), deleter_(std::move(other.deleter_)) {}
    template <class U, class E> requires __is_convertible(U *, T *)
    unique_ptr(unique_ptr<U, E> &&other) : item_(other.release()) {}
    ~unique_ptr() { reset(); }
    unique_ptr &operator=(unique_ptr &&other) {
        reset(other.release());
        deleter_ = other.deleter_;
        return *this;
    }
    pointer release() { return std::exchange(item_, nullptr); }
    void reset(pointer item = nullptr) {
        pointer old = item_;
        item_ = item;
        if (old) deleter_(old);
    }
    void swap(unique_ptr &other) { std::swap(item_, other.item_); }
    D &get_deleter() const { return (D &)deleter_; }
    [[no_unique_address]] D deleter_;
};

template <class T, class... A> unique_ptr<T> make_unique(A &&...arguments) {
    if constexpr (__is_array(T)) return unique_ptr<T>(new remove_extent_t<T>[(arguments, ...)]());
    else return unique_ptr<T>(new T(std::forward<A>(arguments)...));
}

template <class T> unique_ptr<T> make_unique_for_overwrite(size_t count = 1) {
    if constexpr (__is_array(T)) return unique_ptr<T>(new remove_extent_t<T>[count]);
    else return unique_ptr<T>(new T);
}

struct __owners {
    long count = 1;
    virtual void dispose() = 0;
};
template <class T, class D> struct __owners_of : __owners {
    __owners_of(T *item, D deleter) : item(item), deleter(std::move(deleter)) {}
    void dispose() override { deleter(item), deleter.~D(); }
    T *item;
    D deleter;
};

template <class T> struct shared_ptr {
    __RMACHECK_POINTER(shared_ptr, element_type *)
    shared_ptr(nullptr_t = nullptr) {}
    template <class U> explicit shared_ptr(U *item)
        : shared_ptr(item, default_delete<conditional_t<__is_array(T), U[], U>>()) {}
    template <class U, class D> shared_ptr(U *item, D deleter)
        : item_(item), owners_(new __owners_of<U, D>(item, std::move(deleter))) {
        if constexpr (requires { item->own_owners_; }) if (item) item->own_owners_ = owners_;
    }
    template <class D> shared_ptr(nullptr_t, D deleter) : shared_ptr((element_type *)nullptr, std::move(deleter)) {}
    template <class U> shared_ptr(const shared_ptr<U> &other, element_type *item) : item_(item), owners_(other.owners_) {
        if (owners_) ++owners_->count;
    }
    shared_ptr(const shared_ptr &other) : shared_ptr(other, other.item_) {}
    shared_ptr(shared_ptr &&other) { swap(other); }
    template <class U> requires __is_convertible(U *, T *)
    shared_ptr(const shared_ptr<U> &other) : shared_ptr(other, other.item_) {}
    template <class U, class D> requires __is_convertible(U *, T *)
    shared_ptr(unique_ptr<U, D> &&other) : shared_ptr(other.release(), other.deleter_) {}
    ~shared_ptr() {
        if (owners_ && --owners_->count == 0) owners_->dispose();
    }
    shared_ptr &operator=(shared_ptr other) {
        swap(other);
        return *this;
    }
    template <class... A> void reset(A... arguments) { shared_ptr(arguments...).swap(*this); }
    void swap(shared_ptr &other) {
        std::swap(item_, other.item_);
        std::swap(owners_, other.owners_);
    }
    long use_count() const { return owners_ ? owners_->count : 0; }
    __owners *owners_ = nullptr;
};

template <class T, class... A> shared_ptr<T> make_shared(A &&...arguments) {
    return shared_ptr<T>(new T(std::forward<A>(arguments)...));
}
template <class T, class U> shared_ptr<T> static_pointer_cast(const shared_ptr<U> &other) {
    return shared_ptr<T>(other, static_cast<T *>(other.item_));
}
template <class T, class U> shared_ptr<T> dynamic_pointer_cast(const shared_ptr<U> &);

template <class T> struct weak_ptr {
    weak_ptr() {}
    weak_ptr(T *item, __owners *owners) : item_(item), owners_(owners) {}
    template <class U> weak_ptr(const shared_ptr<U> &other) : item_(other.item_), owners_(other.owners_) {}
    shared_ptr<T> lock() const {
        shared_ptr<T> locked;
        if (!expired()) locked.item_ = item_, locked.owners_ = owners_, ++owners_->count;
        return locked;
    }
    bool expired() const { return !owners_ || owners_->count == 0; }
    void reset() { owners_ = nullptr; }
    T *item_ = nullptr;
    __owners *owners_ = nullptr;
};
template <class T> struct enable_shared_from_this {
    weak_ptr<T> weak_from_this() const { return {(T *)this, own_owners_}; }
    shared_ptr<T> shared_from_this() const { return weak_from_this().lock(); }
    mutable __owners *own_owners_ = nullptr;
};

struct nullopt_t {};
inline constexpr nullopt_t nullopt;
inline constexpr struct in_place_t {} in_place;
template <class T> struct optional {
    optional(nullopt_t = nullopt) {}
    template <class... A> optional(in_place_t, A &&...arguments) : held_(new T(std::forward<A>(arguments)...)) {}
    optional(const T &value) : held_(new T(value)) {}
    optional(T &&value) : held_(new T(std::move(value))) {}
    optional(const optional &other) : held_(other ? new T(*other) : nullptr) {}
    optional(optional &&other) : held_(other ? new T(std::move(*other)) : nullptr) {}
    template <class U = optional> optional &operator=(U &&other) {
        if constexpr (__is_same(decay_t<U>, nullopt_t)) reset();
        else if constexpr (!requires { other.held_; }) {
            if (has_value()) value() = std::forward<U>(other);
            else emplace(std::forward<U>(other));
        } else if (!other) reset();
        else if constexpr (__is_lvalue_reference(U)) *this = *other;
        else *this = std::move(*other);
        return *this;
    }
    optional &operator=(const optional &other) { return operator= <const optional &>(other); }
    template <class... A> T &emplace(A &&...arguments) {
        if (!has_value()) held_.item_ = new T(std::forward<A>(arguments)...);
        else held_->~T(), new (held_.item_) T(std::forward<A>(arguments)...);
        return *held_;
    }
    void reset() { held_.reset(); }
    bool has_value() const { return held_.item_ != nullptr; }
    explicit operator bool() const { return has_value(); }
    T &value() const & {
        if (!has_value()) throw bad_optional_access();
        return *held_.item_;
    }
    T &&value() && { return (T &&)value(); }
    T &operator*() const & { return *held_.item_; }
    T &&operator*() && { return (T &&)*held_.item_; }
    T *operator->() const { return held_.item_; }
    T value_or(T other) const { return has_value() ? value() : other; }

    unique_ptr<T> held_;
};

template <class> struct function;
template <class R, class... A> struct function<R(A...)> {
    function(nullptr_t = nullptr) {}
    template <class F> requires requires(F f) { std::invoke(f, declval<A>()...); }
    function(F callable) : callable_(new F(std::move(callable))), invoke_(&invoke<F>), manage_(&manage<F>) {}
    function(const function &other) : invoke_(other.invoke_), manage_(other.manage_) {
        if (other.callable_) callable_ = manage_(other.callable_, true);
    }
    function(function &&other) { swap(other); }
    ~function() {
        if (callable_) manage_(callable_, false);
    }
    function &operator=(function other) { return swap(other), *this; }
    void swap(function &other) {
        std::swap(callable_, other.callable_), std::swap(invoke_, other.invoke_), std::swap(manage_, other.manage_);
    }
    R operator()(A... arguments) const { return invoke_(callable_, std::forward<A>(arguments)...); }
    explicit operator bool() const { return callable_ != nullptr; }

private:
    template <class F> static R invoke(void *callable, A &&...arguments) {
        if constexpr (__is_member_pointer(F)) return (R)std::invoke(*(F *)callable, std::forward<A>(arguments)...);
        else return (R)(*(F *)callable)(std::forward<A>(arguments)...);
    }
    template <class F> static void *manage(void *callable, bool is_copied) {
        if (is_copied) return new F(*(F *)callable);
        return delete (F *)callable, nullptr;
    }
    void *callable_ = nullptr;
    R (*invoke_)(void *, A &&...) = nullptr;
    void *(*manage_)(void *, bool) = nullptr;
};
}
