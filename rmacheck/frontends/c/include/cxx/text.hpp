// Strings, streams and exceptions.
#pragma once
#include <cxx/core.hpp>

const char *__rmacheck_concatenate(const char *, const char *);
long __rmacheck_read_integer();

namespace std {
// It knows its text only while that is a literal.
struct string {
    using size_type = size_t;
    static constexpr size_t npos = ~0UL;
    string(const char *text = "") : text_(text) {}
    template <class A, class B> string(A, B) : text_(__rmacheck_any<char *>()) {}
    const char *c_str() const { return text_; }
    char *data() const { return (char *)text_; }
    char *begin() const { return data(); }
    char *end() const { return data() + size(); }
    char &operator[](size_t index) const { return data()[index]; }
    size_t size() const { return strlen(text_); }
    size_t length() const { return strlen(text_); }
    bool empty() const { return strlen(text_) == 0; }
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
    template <class... A> size_t find(const A &...) const;
    template <class... A> size_t rfind(const A &...) const;
    template <class... A> string &assign(const A &...);
    string substr(size_t = 0, size_t = npos) const;
    void clear(), reserve(size_t), resize(size_t, char = 0), push_back(char);

private:
    const char *text_;
};
using string_view = string;
template <class T> string to_string(T) { return __rmacheck_any<char *>(); }
inline int stoi(const string &text) { return atoi(text.c_str()); }
inline long stol(const string &text) { return atol(text.c_str()); }
inline unsigned long stoul(const string &text) { return atol(text.c_str()); }
inline long long stoll(const string &text) { return atol(text.c_str()); }
inline unsigned long long stoull(const string &text) { return atol(text.c_str()); }
inline double stod(const string &text) { return atof(text.c_str()); }

struct ios {
    enum { in = 1, out = 2, app = 4, binary = 8, trunc = 16, ate = 32, beg, cur, end };
    explicit operator bool() const;
    bool good() const, fail() const, eof() const, is_open() const;
    void open(const string &, int = 0), close();
    int precision(int = 0), width(int = 0);
    string str() const;
};
using ios_base = ios;
using streamsize = long;

// One class serves for both directions.
struct iostream : ios {
    explicit iostream(const string & = "", int = 0);
    iostream &flush(), &write(const char *, long), &read(char *, long), &seekg(long, int = 0);
};
using ostream = iostream;
using istream = iostream;
using fstream = iostream;
using ofstream = iostream;
using ifstream = iostream;
using stringstream = iostream;
using ostringstream = iostream;
using istringstream = iostream;
extern iostream cin, cout, cerr, clog;

// Lowering reads the value, and does no more.
template <class T> requires(!__is_class(T)) iostream &operator<<(iostream &, T);
iostream &operator<<(iostream &, const string &);
template <class T> iostream &operator>>(iostream &, T &);
template <class T> requires __is_integral(T) iostream &operator>>(iostream &stream, T &number) {
    number = __rmacheck_read_integer();
    return stream;
}
iostream &getline(iostream &, string &, char = 0);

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
__RMACHECK_EXCEPTION(logic_error, exception)
__RMACHECK_EXCEPTION(runtime_error, exception)
__RMACHECK_EXCEPTION(domain_error, logic_error)
__RMACHECK_EXCEPTION(invalid_argument, logic_error)
__RMACHECK_EXCEPTION(length_error, logic_error)
__RMACHECK_EXCEPTION(out_of_range, logic_error)
__RMACHECK_EXCEPTION(overflow_error, runtime_error)
__RMACHECK_EXCEPTION(range_error, runtime_error)
}
