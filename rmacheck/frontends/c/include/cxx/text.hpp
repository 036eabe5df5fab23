// Strings, streams and exceptions.
#pragma once
#include <cxx/algorithms.hpp>

const char *__rmacheck_concatenate(const char *, const char *);
const char *__rmacheck_substring(const char *, size_t start, size_t count);
size_t __rmacheck_find(const char *, const char *part, size_t start, bool is_backward);
char *__rmacheck_writable(const char *, const void *owner);
const char *__rmacheck_snapshot(const char *), *__rmacheck_text_of_size(size_t);
size_t __rmacheck_size(const char *);
const char *__rmacheck_decimal(long), *__rmacheck_next_text(const char *source, long distance);
long __rmacheck_read_integer(const char *source), __rmacheck_is_good(const char *source, bool is_file);
void __rmacheck_overwrite(void *, size_t);

namespace std {
// It knows its text only while nothing can have written to its characters.
struct string {
    using size_type = size_t;
    static constexpr size_t npos = ~0UL;
    string() : text_("") {}
    string(const char *text) : text_(__rmacheck_snapshot(text)) {}
    string(const string &) = default;
    string(string &&other) : text_(other.text_) { other.text_ = __rmacheck_any<char *>(); }
    string &operator=(const string &) = default;
    string &operator=(string &&other) {
        text_ = other.text_;
        other.text_ = __rmacheck_any<char *>();
        return *this;
    }
    template <class A, class B> string(A first, B second) : text_(__rmacheck_any<char *>()) {
        if constexpr (__is_integral(A)) resize(first);
        else if constexpr (__is_pointer(A) && __is_integral(B)) resize(second);
    }
    const char *c_str() const { return text_; }
    const char *data() const { return text_; }
    const char *begin() const { return text_; }
    const char *end() const { return text_ + size(); }
    const char &operator[](size_t index) const { return text_[index]; }
    char *data() { return (char *)(text_ = __rmacheck_writable(text_, this)); }
    char *begin() { return data(); }
    char *end() { return data() + size(); }
    char &operator[](size_t index) { return data()[index]; }
    size_t size() const { return __rmacheck_size(text_); }
    size_t length() const { return __rmacheck_size(text_); }
    bool empty() const { return __rmacheck_size(text_) == 0; }
    int compare(const string &other) const { return strcmp(text_, other.text_); }
    friend bool operator==(const string &left, const string &right) { return left.compare(right) == 0; }
    friend bool operator!=(const string &left, const string &right) { return left.compare(right) != 0; }
    friend bool operator<(const string &left, const string &right) { return left.compare(right) < 0; }
    friend string operator+(const string &left, const string &right) {
        return __rmacheck_concatenate(left.text_, right.text_);
    }
    friend string operator+(const string &, char);
    string &operator+=(const string &other) { return *this = *this + other; }
    string &operator+=(char);
    template <class... A> string &append(const A &...);
    size_t find(const string &, size_t = 0) const, find(char, size_t = 0) const;
    size_t rfind(const string &, size_t = npos) const, rfind(char, size_t = npos) const;
    template <class... A> string &assign(const A &...);
    template <class... A> string &erase(const A &...);
    size_t find(const char *part, size_t start = 0) const { return __rmacheck_find(text_, part, start, false); }
    size_t rfind(const char *part, size_t start = npos) const { return __rmacheck_find(text_, part, start, true); }
    bool starts_with(const string &part) const { return rfind(part.text_, 0) == 0; }
    string substr(size_t start = 0, size_t count = npos) const { return __rmacheck_substring(text_, start, count); }
    void resize(size_t count, char = 0) { text_ = __rmacheck_text_of_size(count); }
    void clear(), reserve(size_t), push_back(char);

private:
    const char *text_;
};
using string_view = string;
inline namespace literals {
inline namespace string_literals { inline string operator""s(const char *text, size_t) { return text; } }
inline namespace string_view_literals { inline string operator""sv(const char *text, size_t) { return text; } }
}
template <class T> string to_string(T number) {
    return __is_integral(T) && sizeof(T) > 1 ? __rmacheck_decimal(number) : __rmacheck_any<char *>();
}
#define __RMACHECK_PARSER(Number, name) \
    inline Number name(const string &text, size_t *used = nullptr, int base = 10) { \
        if (used) *used = __rmacheck_any<size_t>(); \
        return strtol(text.c_str(), nullptr, base); \
    }
__RMACHECK_PARSER(int, stoi)
__RMACHECK_PARSER(long, stol)
__RMACHECK_PARSER(unsigned long, stoul)
__RMACHECK_PARSER(long long, stoll)
__RMACHECK_PARSER(unsigned long long, stoull)
inline double stod(const string &text) { return atof(text.c_str()); }

struct ios {
    enum { in = 1, out = 2, app = 4, binary = 8, trunc = 16, ate = 32, beg, cur, end };
    explicit operator bool() const;
    bool good() const, fail() const, eof() const, is_open() const;
    void close() const, clear(int = 0) const;
    int precision(int = 0), width(int = 0);
    string str() const;
};
using ios_base = ios;
using streamsize = long;

// One class serves for both directions.
struct iostream : ios {
    explicit iostream(const string &source = "", int = 0) : source_(source.c_str()) {}
    void open(const string &source, int = 0) { source_ = source.c_str(); }
    explicit operator bool() const { return __rmacheck_is_good(source_, is_file_); }
    iostream &flush();
    iostream &seekg(long offset, int = 0) { return __rmacheck_next_text(source_, offset), *this; }
    iostream &ignore(long count = 1, int = 0) { return seekg(count); }
    iostream &write(const char *bytes, long count) { return __rmacheck_read(bytes, count), *this; }
    iostream &read(char *bytes, long count) { return __rmacheck_overwrite(bytes, count), seekg(count); }
    const char *source_; // a file's name, or the text itself
    bool is_file_ = false;
};
struct ifstream : iostream {
    explicit ifstream(const string &name = "", int = 0) : iostream(name) { is_file_ = true; }
};
using ostream = iostream;
using istream = iostream;
using fstream = iostream;
using ofstream = iostream;
using stringstream = iostream;
using ostringstream = iostream;
using istringstream = iostream;
extern iostream cin, cout, cerr, clog;

// Lowering reads the value, and does no more.
template <class T> requires(!__is_class(T)) iostream &operator<<(iostream &, T);
iostream &operator<<(iostream &, const string &);
template <class T> iostream &operator>>(iostream &, T &);
template <class T> requires __is_integral(T) iostream &operator>>(iostream &stream, T &number) {
    number = __rmacheck_read_integer(stream.source_);
    return stream;
}
template <class T> requires __is_floating_point(T) iostream &operator>>(iostream &stream, T &number) {
    number = __rmacheck_any<T>();
    return stream.ignore();
}
inline iostream &getline(iostream &stream, string &line, char = 0) {
    line = __rmacheck_next_text(stream.source_, 0);
    return stream;
}
inline iostream &operator>>(iostream &stream, string &word) { return getline(stream, word); }

enum __manipulator { endl, flush, fixed, scientific, hex, dec, boolalpha };
__manipulator setw(int), setprecision(int), setfill(char);

struct exception {
    explicit exception(const string & = "") {}
    virtual const char *what() const noexcept;
};
#define __RMACHECK_EXCEPTION(name, base) \
    struct name : base { \
        explicit name(const string & = "") {} \
    };
__RMACHECK_EXCEPTION(bad_alloc, exception)
__RMACHECK_EXCEPTION(bad_optional_access, exception)
__RMACHECK_EXCEPTION(logic_error, exception)
__RMACHECK_EXCEPTION(runtime_error, exception)
__RMACHECK_EXCEPTION(domain_error, logic_error)
__RMACHECK_EXCEPTION(invalid_argument, logic_error)
__RMACHECK_EXCEPTION(length_error, logic_error)
__RMACHECK_EXCEPTION(out_of_range, logic_error)
__RMACHECK_EXCEPTION(overflow_error, runtime_error)
__RMACHECK_EXCEPTION(range_error, runtime_error)
}
