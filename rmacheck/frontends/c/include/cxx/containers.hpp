// Containers whose items lie in a row. Their iterators are pointers.
#pragma once
#include <cxx/algorithms.hpp>
#include <cxx/text.hpp>

bool __rmacheck_is_beyond(size_t index, size_t count);

#define __RMACHECK_CONTIGUOUS(first, count) \
    __RMACHECK_ITEM_TYPES(T, T *, const T *) \
    constexpr size_t size() const { return count; } \
    bool empty() const { return count == 0; } \
    T *data() const { return (T *)first; } \
    T *begin() const { return (T *)first; } \
    T *end() const { return (T *)first + count; } \
    const T *cbegin() const { return first; } \
    const T *cend() const { return first + count; } \
    __RMACHECK_REVERSIBLE \
    constexpr T &operator[](size_t index) const { return (T &)first[index]; } \
    T &front() const { return (T &)first[0]; } \
    T &back() const { return (T &)first[count - 1]; }

namespace std {
template <class T> struct allocator {
    using value_type = T;
    T *allocate(size_t count) { return __rmacheck_allocate<T>(count); }
    void deallocate(T *first, size_t) { __rmacheck_free(first); }
};

template <class T, size_t N> struct array {
    conditional_t<N != 0, T, char> items_[N ? N : 1];
    __RMACHECK_CONTIGUOUS(items_, N)
    T &at(size_t index) const {
        if (__rmacheck_is_beyond(index, N)) throw out_of_range();
        return (T &)items_[index];
    }
    void fill(const T &value) { std::fill_n(items_ + 0, N, value); }
    void swap(array &other) { std::swap(*this, other); }
};
template <class T, class... U> array(T, U...) -> array<T, 1 + sizeof...(U)>;
template <class T, size_t N> struct tuple_size<array<T, N>> : integral_constant<size_t, N> {};

constexpr size_t dynamic_extent = ~0UL;
template <class T, size_t = dynamic_extent> struct span {
    span() : span(nullptr, 0) {}
    span(T *first, size_t count) : first_(first), size_(count) {}
    template <class U> span(T *first, U *last) : span(first, last - first) {}
    template <class C> requires requires(C c) { c.data(); } span(C &&items) : span(items.data(), items.size()) {}
    template <size_t N> span(T (&items)[N]) : span(items, N) {}
    __RMACHECK_CONTIGUOUS(first_, size_)
    size_t size_bytes() const { return size_ * sizeof(T); }
    span<T> subspan(size_t start, size_t count) const {
        return span<T>(first_ + start, __rmacheck_is_beyond(count, __LONG_MAX__) ? size_ - start : count);
    }
    span<T> subspan(size_t start) const { return subspan(start, size_ - start); }
    template <size_t Start, size_t N = dynamic_extent> span<T, N> subspan() const { return subspan(Start, N); }
    template <size_t N> span<T, N> first() const { return first(N); }
    template <size_t N> span<T, N> last() const { return last(N); }
    template <class B> span<B> reinterpreted_() const { return span<B>((B *)first_, size_bytes()); }
    span<T> first(size_t count) const { return subspan(0, count); }
    span<T> last(size_t count) const { return subspan(size_ - count); }

private:
    T *first_;
    size_t size_;
};
template <class C> span(C &&items) -> span<remove_pointer_t<decltype(items.data())>>;

// It grows as libstdc++'s does, and so moves its items at the same moments.
template <class T, class = allocator<T>> struct vector {
    vector() {}
    explicit vector(size_t count) { resize(count); }
    vector(size_t count, const T &value) { resize(count, value); }
    vector(initializer_list<T> items) { append(items.begin(), items.size()); }
    template <class U> vector(U *first, U *last) { append(first, last - first); }
    template <class I> requires __is_class(I) vector(I first, I last) {
        for (; first != last; ++first) emplace_back(*first);
    }
    vector(const vector &other) { append(other.first_, other.size_); }
    vector(vector &&other) { swap(other); }
    ~vector() {
        destroy_from(0);
        __rmacheck_free(first_);
    }

    vector &operator=(const vector &other) {
        assign(other.first_, other.first_ + other.size_);
        return *this;
    }
    vector &operator=(initializer_list<T> items) {
        assign(items.begin(), items.end());
        return *this;
    }
    vector &operator=(vector &&other) {
        vector(std::move(other)).swap(*this);
        return *this;
    }

    __RMACHECK_CONTIGUOUS(first_, size_)
    T &at(size_t index) const {
        if (__rmacheck_is_beyond(index, size_)) throw out_of_range();
        return (T &)first_[index];
    }
    size_t capacity() const { return __is_same(T, bool) ? __rmacheck_any<size_t>() : capacity_; }
    bool operator==(const vector &) const, operator<(const vector &) const, operator>(const vector &) const;
    bool operator<=(const vector &) const, operator>=(const vector &) const;

    void reserve(size_t count) {
        if (first_ == nullptr || count > capacity_) move_to(count);
    }
    void shrink_to_fit() {
        if (size_ < capacity_) move_to(size_);
    }
    void resize(size_t count) {
        make_room(count);
        if constexpr (__is_scalar(T)) __rmacheck_fill(first_ + size_, count - size_, T());
        else if constexpr (__is_trivial(T)) __rmacheck_fill<char>((char *)end(), (count - size_) * sizeof(T), 0);
        else for (size_t at = size_; at < count; ++at) new (first_ + at) T();
        destroy_from(count);
    }
    void resize(size_t count, const T &value) {
        make_room(count);
        if constexpr (__is_scalar(T)) __rmacheck_fill(first_ + size_, count - size_, value);
        else for (size_t at = size_; at < count; ++at) new (first_ + at) T(value);
        destroy_from(count);
    }
    void assign(size_t count, const T &value) {
        clear();
        resize(count, value);
    }
    template <class U> void assign(U *first, U *last) {
        clear();
        append(first, last - first);
    }
    void assign(initializer_list<T> items) { assign(items.begin(), items.end()); }
    template <class I> requires __is_class(I) void assign(I first, I last) {
        clear();
        insert(end(), first, last);
    }
    template <class... A> T &emplace_back(A &&...arguments) {
        make_room(size_ + 1);
        return *new (first_ + size_++) T(std::forward<A>(arguments)...);
    }
    void push_back(const T &value) { emplace_back(value); }
    void push_back(T &&value) { emplace_back(std::move(value)); }
    void pop_back() { destroy_from(size_ - 1); }
    void clear() { destroy_from(0); }
    void swap(vector &other) {
        std::swap(first_, other.first_);
        std::swap(size_, other.size_);
        std::swap(capacity_, other.capacity_);
    }
    T *insert(const T *position, T value) {
        T *gap = open_gap(position, 1);
        new (gap) T(std::move(value));
        return gap;
    }
    template <class U> T *insert(const T *position, U *first, U *last) {
        T *gap = open_gap(position, last - first);
        construct(gap, first, last - first);
        return gap;
    }
    template <class I> requires __is_class(I) T *insert(const T *position, I first, I last) {
        vector items(first, last);
        return insert(position, items.begin(), items.end());
    }
    T *insert(const T *position, size_t count, const T &value) {
        vector items(count, value);
        return insert(position, items.begin(), items.end());
    }
    T *insert(const T *position, initializer_list<T> items) { return insert(position, items.begin(), items.end()); }
    template <class... A> T *emplace(const T *position, A &&...arguments) {
        return insert(position, T(std::forward<A>(arguments)...));
    }
    T *erase(const T *position) { return erase(position, position + 1); }
    T *erase(const T *first, const T *last) {
        if constexpr (!__is_trivially_destructible(T)) for (ptrdiff_t at = 0; at < last - first; ++at) first[at].~T();
        memmove((T *)first, last, (end() - last) * sizeof(T));
        size_ -= last - first;
        return (T *)first;
    }

private:
    T *open_gap(const T *position, size_t count) {
        size_t index = position - first_;
        make_room(size_ + count);
        memmove(first_ + index + count, first_ + index, (size_ - index) * sizeof(T));
        size_ += count;
        return first_ + index;
    }
    template <class U> static void construct(T *first, const U *items, size_t count) {
        if constexpr (__is_same(T, U) && __is_trivially_copyable(T)) memmove(first, items, count * sizeof(T));
        else for (size_t at = 0; at < count; ++at) new (first + at) T(items[at]);
    }
    void make_room(size_t count) {
        if (first_ == nullptr) move_to(count);
        else if (count > capacity_) move_to(std::max(count, 2 * size_));
    }
    void move_to(size_t capacity) {
        T *moved = __rmacheck_is_beyond(0, capacity) ? nullptr : __rmacheck_allocate<T>(capacity);
        if (first_ != nullptr) {
            if constexpr (__is_trivially_copyable(T)) __rmacheck_relocate(moved, first_, size_ * sizeof(T));
            else for (size_t at = 0; at < size_; ++at) new (moved + at) T(std::move(first_[at])), first_[at].~T();
            __rmacheck_outgrow(first_);
        }
        first_ = moved;
        capacity_ = capacity;
    }
    template <class U> void append(const U *items, size_t count) {
        make_room(size_ + count);
        construct(end(), items, count);
        size_ += count;
    }
    void destroy_from(size_t count) {
        if constexpr (!__is_trivially_destructible(T)) for (size_t at = count; at < size_; ++at) first_[at].~T();
        size_ = count;
    }

    T *first_ = nullptr;
    size_t size_ = 0, capacity_ = 0;
};
}
