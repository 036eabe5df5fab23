#pragma once
#include <cxx/core.hpp>

void __rmacheck_read(const void *, size_t);
// These take an algorithm's name, and are exact for a few known numbers. An empty name leaves the outcome unknown.
void __rmacheck_reorder(void *, size_t count, size_t size, const char *algorithm);
template <class V> size_t __rmacheck_search(const void *, size_t count, size_t size, const char *algorithm, V value);
long __rmacheck_draw(long low, long high);

#define __RMACHECK_ITEM_TYPES(T, Iterator, ConstIterator) \
    using value_type = T; \
    using size_type = size_t; \
    using difference_type = ptrdiff_t; \
    using reference = T &; \
    using const_reference = const T &; \
    using pointer = T *; \
    using const_pointer = const T *; \
    using iterator = Iterator; \
    using const_iterator = ConstIterator;

namespace std {
struct input_iterator_tag {};
using forward_iterator_tag = input_iterator_tag;
using random_access_iterator_tag = input_iterator_tag;
template <class I> struct iterator_traits { __RMACHECK_ITEM_TYPES(decay_t<decltype(*declval<I &>())>, I, I) };

// By value, so that the reads are the caller's own. The result is not a place, which real code seldom needs.
template <class T> constexpr T min(T left, T right) { return right < left ? right : left; }
template <class T> constexpr T max(T left, T right) { return left < right ? right : left; }

template <class C> auto begin(C &container) -> decltype(container.begin()) { return container.begin(); }
template <class C> auto end(C &container) -> decltype(container.end()) { return container.end(); }
template <class T, size_t N> T *begin(T (&items)[N]) { return items; }
template <class T, size_t N> T *end(T (&items)[N]) { return items + N; }
template <class C> auto data(C &container) -> decltype(container.data()) { return container.data(); }
template <class C> auto size(const C &container) -> decltype(container.size()) { return container.size(); }
template <class T, size_t N> T *data(T (&items)[N]) { return items; }
template <class T, size_t N> constexpr size_t size(T (&)[N]) { return N; }
template <class I> ptrdiff_t distance(I first, I last) {
    ptrdiff_t count = 0;
    if constexpr (requires { last - first; }) count = last - first;
    else for (; first != last; ++first) ++count;
    return count;
}
template <class I> I next(I position, ptrdiff_t count = 1) { return position + count; }
template <class I> I prev(I position, ptrdiff_t count = 1) { return position - count; }

template <class I> struct reverse_iterator {
    auto &operator*() const { return *(after - 1); }
    auto *operator->() const { return &*(after - 1); }
    auto &operator[](ptrdiff_t index) const { return *(after - 1 - index); }
    reverse_iterator &operator++() { return --after, *this; }
    reverse_iterator operator++(int) { return {std::exchange(after, after - 1)}; }
    reverse_iterator operator+(ptrdiff_t count) const { return {after - count}; }
    ptrdiff_t operator-(reverse_iterator first) const { return first.after - after; }
    bool operator==(reverse_iterator other) const { return after == other.after; }
    bool operator!=(reverse_iterator other) const { return after != other.after; }
    I base() const { return after; }
    I after;
};
#define __RMACHECK_REVERSIBLE \
    using reverse_iterator = std::reverse_iterator<iterator>; \
    using const_reverse_iterator = reverse_iterator; \
    reverse_iterator rbegin() const { return {end()}; } \
    reverse_iterator rend() const { return {begin()}; }

template <class I, class V> I fill_n(I first, size_t count, const V &value) {
    using T = decay_t<decltype(*first)>;
    if constexpr (__is_pointer(I) && __is_scalar(T)) __rmacheck_fill<T>(first, count, value);
    else for (size_t at = 0; at < count; ++at) first[at] = value;
    return first + count;
}
template <class I, class V> void fill(I first, I last, const V &value) { std::fill_n(first, last - first, value); }

template <class I, class O> O copy_n(I first, size_t count, O out) {
    using T = decay_t<decltype(*first)>;
    if constexpr (__is_pointer(I) && __is_same(O, T *) && __is_trivially_copyable(T)) {
        memmove(out, first, count * sizeof(T));
        return out + count;
    } else {
        for (size_t at = 0; at < count; ++at, ++out) *out = first[at];
        return out;
    }
}
template <class I, class O> O copy(I first, I last, O out) { return std::copy_n(first, last - first, out); }

template <class I, class O> O move(I first, I last, O out) {
    if constexpr (__is_trivially_copyable(decay_t<decltype(*first)>)) return std::copy(first, last, out);
    else for (ptrdiff_t at = 0, count = last - first; at < count; ++at, ++out) *out = std::move(first[at]);
    return out;
}

template <class I, class F> F for_each(I first, I last, F function) {
    for (ptrdiff_t at = 0, count = last - first; at < count; ++at) function(first[at]);
    return function;
}
template <class I, class O, class F> O transform(I first, I last, O out, F function) {
    for (ptrdiff_t at = 0, count = last - first; at < count; ++at, ++out) *out = function(first[at]);
    return out;
}
template <class I, class V> void iota(I first, I last, V value) {
    for (ptrdiff_t at = 0, count = last - first; at < count; ++at) first[at] = value + at;
}
template <class I, class V> V accumulate(I first, I last, V sum) {
    for (ptrdiff_t at = 0, count = last - first; at < count; ++at) sum = sum + first[at];
    return sum;
}

template <class I, class J, class O, class F> O transform(I first, I last, J other, O out, F function) {
    for (ptrdiff_t at = 0, count = last - first; at < count; ++at, ++out) *out = function(first[at], other[at]);
    return out;
}
template <class I, class V, class F> V accumulate(I first, I last, V sum, F function) {
    for (ptrdiff_t at = 0, count = last - first; at < count; ++at) sum = function(sum, first[at]);
    return sum;
}
template <class I, class J, class V> V inner_product(I first, I last, J other, V sum) {
    for (ptrdiff_t at = 0, count = last - first; at < count; ++at) sum = sum + first[at] * other[at];
    return sum;
}
template <class I> auto reduce(I first, I last) { return std::accumulate(first, last, decay_t<decltype(*first)>()); }
template <class I, class V, class... F> V reduce(I first, I last, V sum, F... function) {
    return std::accumulate(first, last, sum, function...);
}
template <class I, class F> I find_if(I first, I last, F test) {
    for (ptrdiff_t at = 0, count = last - first; at < count; ++at)
        if (test(first[at])) return first + at;
    return last;
}
template <class I, class F> ptrdiff_t count_if(I first, I last, F test) {
    ptrdiff_t found = 0;
    for (ptrdiff_t at = 0, count = last - first; at < count; ++at) found += bool(test(first[at]));
    return found;
}
template <class I, class F> bool any_of(I first, I last, F test) { return std::find_if(first, last, test) != last; }
template <class I, class F> bool none_of(I first, I last, F test) { return !std::any_of(first, last, test); }
template <class I, class F> bool all_of(I first, I last, F test) {
    for (ptrdiff_t at = 0, count = last - first; at < count; ++at)
        if (!test(first[at])) return false;
    return true;
}
template <class T> T *unique(T *first, T *last) {
    ptrdiff_t kept = 0;
    for (ptrdiff_t at = 0, count = last - first; at < count; ++at)
        if (kept == 0 || !(first[kept - 1] == first[at])) first[kept++] = first[at];
    return first + kept;
}

#define __RMACHECK_OPERATOR(name, sign) \
    template <class = void> struct name { \
        template <class A, class B> auto operator()(A left, B right) const { return left sign right; } \
    };
__RMACHECK_OPERATOR(plus, +)
__RMACHECK_OPERATOR(minus, -)
__RMACHECK_OPERATOR(multiplies, *)
__RMACHECK_OPERATOR(less, <)
__RMACHECK_OPERATOR(greater, >)

// The rest say which bytes they read or write. Those without a body are for other iterators than ours.
#define __RMACHECK_REORDERING(name, algorithm) \
    template <class I, class... A> void name(I, I, A &&...); \
    template <class T, class... A> void name(T *first, T *last, A &&...) { \
        __rmacheck_reorder(first, last - first, sizeof(T), __is_arithmetic(T) && sizeof...(A) == 0 ? #algorithm : ""); \
    }
__RMACHECK_REORDERING(reverse, reverse)
__RMACHECK_REORDERING(shuffle, )
__RMACHECK_REORDERING(sort, sort)
__RMACHECK_REORDERING(stable_sort, sort)
template <class I, class F> I unique(I, I, F);

// With an order of the caller's, the result is unknown.
template <class T, class... A> size_t __search(const char *algorithm, T *first, T *last, const A &...rest) {
    if constexpr (!__is_arithmetic(T) || sizeof...(A) > 1 || !(__is_arithmetic(A) && ...))
        return __rmacheck_any<size_t>();
    else if constexpr (sizeof...(A) == 0) return __rmacheck_search(first, last - first, sizeof(T), algorithm, 0);
    else return __rmacheck_search(first, last - first, sizeof(T), algorithm, decltype(T() + rest)(rest)...);
}
// One that may stop early surely reads only its first item.
#define __RMACHECK_SEARCH(name, Result, start, most) \
    template <class T, class... A> Result name(T *first, T *last, const A &...rest) { \
        __rmacheck_read(first, std::min<ptrdiff_t>(last - first, most) * sizeof(T)); \
        return start + std::__search(#name, first, last, rest...); \
    }
__RMACHECK_SEARCH(find, T *, first, 1)
__RMACHECK_SEARCH(lower_bound, T *, first, 0)
__RMACHECK_SEARCH(upper_bound, T *, first, 0)
__RMACHECK_SEARCH(max_element, T *, first, last - first)
__RMACHECK_SEARCH(min_element, T *, first, last - first)
__RMACHECK_SEARCH(count, long, 0, last - first)
__RMACHECK_SEARCH(equal, bool, 0, 1)
template <class T> T min(initializer_list<T> items) { return *std::min_element(items.begin(), items.end()); }
template <class T> T max(initializer_list<T> items) { return *std::max_element(items.begin(), items.end()); }
}
