// Maps, sets, lists and queues, each a ring of nodes. After a change that cannot be followed, its items are unknown.
#pragma once
#include <cxx/algorithms.hpp>
#include <cxx/text.hpp>

// `interpreter/library/cxx_containers.py` knows this layout. The ring's head has the number of items for its key.
struct __link { __link *next, *prev; long key, second_key; };
bool __rmacheck_is_whole(__link *ring), __rmacheck_can_change(__link *ring, __link *at);
__link *__rmacheck_seek(__link *ring, long key, long second_key), *__rmacheck_nth(__link *ring, long);
__link *__rmacheck_any_node(__link *ring), *__rmacheck_give_up(__link *ring, __link *node);
bool __rmacheck_has_key(__link *ring, __link *at, long key, long second_key);

namespace std {
template <class T> struct __node {
    template <class... A> __node(A &&...arguments) : value(std::forward<A>(arguments)...) {}
    __link link = {nullptr, nullptr, 0, 0};
    T value;
};

template <class T> struct __iterator {
    using value_type = T;
    T &operator*() const { return ((__node<T> *)at)->value; }
    T *operator->() const { return &((__node<T> *)at)->value; }
    __iterator &operator++() { return at = at->next, *this; }
    __iterator &operator--() { return at = at->prev, *this; }
    __iterator operator++(int) { return {std::exchange(at, at->next)}; }
    bool operator==(__iterator other) const { return at == other.at; }
    bool operator!=(__iterator other) const { return at != other.at; }
    // These let the algorithms count.
    __iterator operator+(long count) const { return {__rmacheck_nth(at, count)}; }
    __iterator operator-(long count) const { return {__rmacheck_nth(at, -count)}; }
    T &operator[](long index) const { return *(*this + index); }
    long operator-(__iterator first) const {
        long count = 0;
        if (!__rmacheck_is_whole(at) || !__rmacheck_is_whole(first.at)) return __rmacheck_any<size_t>();
        for (; first.at != at; first.at = first.at->next) ++count;
        return count;
    }
    __link *at;
};

// Keys are compared as `long`, so those of `unsigned long` are moved into its range.
template <class K> long __key_of(const K &key) {
    if constexpr (sizeof(K) == sizeof(long) && (__is_integral(K) || __is_enum(K)))
        return (long)key + (K(-1) > K(0) ? -__LONG_MAX__ - 1 : 0);
    else if constexpr (sizeof(K) <= sizeof(long) && __is_scalar(K) && !__is_floating_point(K)) return (long)key;
    else if constexpr (__is_same(K, string)) return (long)key.c_str();
    else return __rmacheck_any<long>();
}

// It holds items T, of which `at` gives the V. A sequence has the kind 0 or less, and indices for keys.
// From kind 5 on, keys may repeat.
template <int Kind, class K, class V, class T, bool HasOwnOrder = false> struct __nodes {
    using key_type = K;
    using mapped_type = V;
    __RMACHECK_ITEM_TYPES(T, __iterator<T>, __iterator<T>)
    __nodes() {}
    explicit __nodes(size_t count, const T &value = T()) { if constexpr (Kind <= 0) resize(count, value); }
    __nodes(initializer_list<T> items) { insert(items.begin(), items.end()); }
    template <class I> requires(!__is_integral(I)) __nodes(I first, I last) { insert(first, last); }
    __nodes(const __nodes &other) {
        if (__rmacheck_is_whole(other.ring_)) insert(other.begin(), other.end());
        else ring_ = __rmacheck_give_up(other.ring_, ring_);
    }
    __nodes(__nodes &&other) { swap(other); }
    ~__nodes() { clear(); }
    __nodes &operator=(__nodes other) { return swap(other), *this; }
    void swap(__nodes &other) { std::swap(ring_, other.ring_); }

    size_t size() const { return __rmacheck_is_whole(ring_) ? ring_->key : __rmacheck_any<size_t>(); }
    bool empty() const { return size() == 0; }
    iterator begin() const { return {__rmacheck_nth(ring_, 1)}; }
    iterator end() const { return {ring_}; }
    iterator cbegin() const { return begin(); }
    iterator cend() const { return end(); }
    __RMACHECK_REVERSIBLE
    T &front() const { return *begin(); }
    T &back() const { return end()[-1]; }
    T &top() const { return Kind == 9 ? front() : back(); }

    iterator lower_bound(const K &key) const { return {__rmacheck_seek(ring_, part<0>(key), part<1>(key))}; }
    iterator upper_bound(const K &key) const {
        iterator found = lower_bound(key);
        while (has(found, key)) ++found;
        return found;
    }
    pair<iterator, iterator> equal_range(const K &key) const { return {lower_bound(key), upper_bound(key)}; }
    iterator find(const K &key) const {
        iterator found = lower_bound(key);
        return !__rmacheck_is_whole(found.at) || has(found, key) ? found : end();
    }
    size_t count(const K &key) const {
        if constexpr (Kind >= 5) return upper_bound(key) - lower_bound(key);
        else return find(key).at != ring_;
    }
    bool contains(const K &key) const { return find(key).at != ring_; }
    V &at(const K &key) const {
        if constexpr (Kind <= 0) return begin()[key];
        else if (iterator found = lower_bound(key); has(found, key)) return found->second;
        else if (!HasOwnOrder && __rmacheck_is_whole(found.at)) throw out_of_range();
        else return iterator{__rmacheck_any_node(ring_)}->second;
    }
    V &operator[](const K &key) {
        if constexpr (Kind <= 0) return at(key);
        else return try_emplace(key).first->second;
    }

    template <class... A> pair<iterator, bool> try_emplace(const K &key, A &&...arguments) {
        iterator found = lower_bound(key);
        if (has(found, key)) return {found, false};
        return add(new __node<T>(key, V(std::forward<A>(arguments)...)));
    }
    template <class... A> pair<iterator, bool> emplace(A &&...arguments) {
        return add(new __node<T>(std::forward<A>(arguments)...));
    }
    template <class U> void insert_or_assign(const K &key, U &&value) {
        if (iterator found = lower_bound(key); has(found, key)) found->second = std::forward<U>(value);
        else emplace(key, std::forward<U>(value));
    }
    pair<iterator, bool> insert(T value) { return emplace(std::move(value)); }
    iterator insert(iterator place, T value) { return add(new __node<T>(std::move(value)), place.at).first; }
    template <class I> requires(!__is_integral(I)) void insert(I first, I last) {
        for (; first != last; ++first) emplace(*first);
    }
    template <class... A> T &emplace_back(A &&...arguments) { return *emplace(std::forward<A>(arguments)...).first; }
    void push_back(T value) { emplace(std::move(value)); }
    void push(T value) { emplace(std::move(value)); }
    void push_front(T value) { insert(begin(), std::move(value)); }
    template <class... A> void emplace_front(A &&...arguments) { push_front(T(std::forward<A>(arguments)...)); }
    void resize(size_t count, const T &value = T()) {
        if (!__rmacheck_is_whole(ring_) || count < size()) ring_ = __rmacheck_give_up(ring_, nullptr);
        else for (size_t at = size(); at < count; ++at) emplace(value);
    }
    void reserve(size_t) {}

    iterator erase(iterator place) {
        if (!__rmacheck_can_change(ring_, place.at)) return {__rmacheck_any_node(ring_ = __rmacheck_give_up(ring_, nullptr))};
        __link *next = place.at->prev->next = place.at->next;
        next->prev = place.at->prev;
        --ring_->key;
        delete (__node<T> *)place.at;
        return {next};
    }
    size_t erase(const K &key) {
        size_t erased = count(key);
        iterator found = lower_bound(key);
        if (!__rmacheck_is_whole(found.at)) erase(found);
        else while (has(found, key)) found = erase(found);
        return erased;
    }
    void pop_front() { erase(begin()); }
    void pop_back() { erase(end() - 1); }
    void pop() { erase(Kind == -3 || Kind == 8 ? end() - 1 : begin()); }
    void clear() {
        if (!__rmacheck_can_change(ring_, ring_)) __rmacheck_give_up(ring_, nullptr), ring_ = new_ring();
        else for (long left = ring_->key; left > 0; --left) pop_front();
    }

private:
    static __link *new_ring() {
        __link *ring = new __link{nullptr, nullptr, 0, 0};
        return ring->next = ring->prev = ring;
    }
    template <int I> static long part(const K &key) {
        if constexpr (HasOwnOrder) return __rmacheck_any<long>();
        else if constexpr (requires { K::is_pair_; }) return std::__key_of(std::get<I>(key));
        else return I ? 0 : std::__key_of(key);
    }
    bool has(iterator place, const K &key) const { return __rmacheck_has_key(ring_, place.at, part<0>(key), part<1>(key)); }
    pair<iterator, bool> add(__node<T> *node, __link *next = nullptr) {
        if constexpr (Kind > 0) {
            const K *key = (const K *)&node->value;
            next = __rmacheck_seek(ring_, node->link.key = part<0>(*key), node->link.second_key = part<1>(*key));
            if constexpr (Kind >= 5) next = upper_bound(*key).at;
            else if (has({next}, *key)) return delete node, pair<iterator, bool>({next}, false);
        } else if (__rmacheck_is_whole(ring_) && next == nullptr) next = ring_;
        if (!__rmacheck_can_change(ring_, next)) {
            ring_ = __rmacheck_give_up(ring_, &node->link);
            return {iterator{__rmacheck_any_node(ring_)}, __rmacheck_any<bool>()};
        }
        node->link.next = next, node->link.prev = next->prev;
        next->prev = next->prev->next = &node->link;
        ++ring_->key;
        return {iterator{&node->link}, true};
    }
    __link *ring_ = new_ring();
};

template <class T, class...> using list = __nodes<0, size_t, T, T>;
template <class T, class...> using deque = __nodes<-1, size_t, T, T>;
template <class T, class...> using queue = __nodes<-2, size_t, T, T>;
template <class T, class...> using stack = __nodes<-3, size_t, T, T>;
template <class C, template <class> class Order> constexpr bool __is_order = false;
template <class K, template <class> class Order> constexpr bool __is_order<Order<K>, Order> = true;
template <class K, class C = less<>, class...> using set = __nodes<1, K, K, K, !__is_order<C, less>>;
template <class K, class = void, class E = void, class...> using unordered_set = __nodes<2, K, K, K, !__is_void(E)>;
template <class K, class V, class C = less<>, class...>
using map = __nodes<3, K, V, pair<const K, V>, !__is_order<C, less>>;
template <class K, class V, class = void, class E = void, class...>
using unordered_map = __nodes<4, K, V, pair<const K, V>, !__is_void(E)>;
template <class K, class C = less<>, class...> using multiset = __nodes<5, K, K, K, !__is_order<C, less>>;
template <class K, class V, class C = less<>, class...>
using multimap = __nodes<6, K, V, pair<const K, V>, !__is_order<C, less>>;
template <class K, class V, class = void, class E = void, class...>
using unordered_multimap = __nodes<7, K, V, pair<const K, V>, !__is_void(E)>;
template <class T, class = void, class C = less<>>
using priority_queue = __nodes<__is_order<C, greater> ? 9 : 8, T, T, T, !__is_order<C, less> && !__is_order<C, greater>>;
}
