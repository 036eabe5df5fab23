#pragma once
#include <cxx/core.hpp>

namespace std {
// By value, so that the reads are the caller's own. The result is not a place, which real code seldom needs.
template <class T> constexpr T min(T left, T right) { return right < left ? right : left; }
template <class T> constexpr T max(T left, T right) { return left < right ? right : left; }
template <class T> T min(initializer_list<T>);
template <class T> T max(initializer_list<T>);

template <class C> auto begin(C &container) -> decltype(container.begin()) { return container.begin(); }
template <class C> auto end(C &container) -> decltype(container.end()) { return container.end(); }
template <class T, size_t N> T *begin(T (&items)[N]) { return items; }
template <class T, size_t N> T *end(T (&items)[N]) { return items + N; }
template <class I> ptrdiff_t distance(I first, I last) { return last - first; }
template <class I> I next(I position, ptrdiff_t count = 1) { return position + count; }
template <class I> I prev(I position, ptrdiff_t count = 1) { return position - count; }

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

template <class I, class V, class F> V accumulate(I, I, V, F);
template <class I, class J, class O, class F> O transform(I, I, J, O, F);
template <class I, class... A> void sort(I, I, A &&...);
template <class I> void reverse(I, I);
template <class I, class... A> I unique(I, I, A &&...);

#define __RMACHECK_SEARCH(name) \
    template <class T, class... A> T *name(T *first, T *, A &&...) { return first + __rmacheck_any<size_t>(); }
__RMACHECK_SEARCH(find)
__RMACHECK_SEARCH(find_if)
__RMACHECK_SEARCH(lower_bound)
__RMACHECK_SEARCH(upper_bound)
__RMACHECK_SEARCH(max_element)
__RMACHECK_SEARCH(min_element)
}
