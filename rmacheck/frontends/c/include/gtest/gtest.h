// Stands in for GoogleTest: each test becomes a function that runs its fixture. A typed test runs with its first type.
#pragma once
#include <cxx/library.hpp>

namespace testing {
struct Test {
    virtual ~Test() {}
    virtual void SetUp() {}
    virtual void TearDown() {}
};
template <class T> struct TestWithParam : Test {
    static const T &GetParam();
};
template <class...> struct Types {};
template <class> struct __first { using type = int; };
template <class T, class... U> struct __first<Types<T, U...>> { using type = T; };
void InitGoogleTest(int *, char **);
}
int RUN_ALL_TESTS();

#define __RMACHECK_TEST(test, fixture, members) \
    struct test : fixture { \
        using TestFixture = fixture; \
        members void TestBody(); \
        void __rmacheck_run() { this->SetUp(), TestBody(), this->TearDown(); } \
    }; \
    void test##_run() { test().__rmacheck_run(); } \
    void test::TestBody()
#define TEST(suite, name) __RMACHECK_TEST(suite##_##name, ::testing::Test, )
#define TEST_F(suite, name) __RMACHECK_TEST(suite##_##name, suite, )
#define TEST_P TEST_F
#define TYPED_TEST_SUITE(suite, types, ...) using suite##_type = typename ::testing::__first<types>::type
#define TYPED_TEST_CASE TYPED_TEST_SUITE
#define TYPED_TEST(suite, name) __RMACHECK_TEST(suite##_##name, suite<suite##_type>, using TypeParam = suite##_type;)

// A check reads its operands. Its verdict is left aside, and so is a statement that is expected to throw.
#define EXPECT_TRUE(...) (void)(__VA_ARGS__), std::cerr
#define EXPECT_THROW(...) std::cerr
#define EXPECT_NO_THROW(...) { __VA_ARGS__; } std::cerr
#define ASSERT_THROW EXPECT_THROW
#define ASSERT_NO_THROW EXPECT_NO_THROW
#define GTEST_SKIP() return; std::cerr
#define EXPECT_FALSE EXPECT_TRUE
#define EXPECT_EQ EXPECT_TRUE
#define EXPECT_NE EXPECT_TRUE
#define EXPECT_LT EXPECT_TRUE
#define EXPECT_LE EXPECT_TRUE
#define EXPECT_GT EXPECT_TRUE
#define EXPECT_GE EXPECT_TRUE
#define EXPECT_NEAR EXPECT_TRUE
#define EXPECT_DOUBLE_EQ EXPECT_TRUE
#define EXPECT_FLOAT_EQ EXPECT_TRUE
#define EXPECT_STREQ EXPECT_TRUE
#define ASSERT_TRUE EXPECT_TRUE
#define ASSERT_FALSE EXPECT_TRUE
#define ASSERT_EQ EXPECT_TRUE
#define ASSERT_NE EXPECT_TRUE
#define ASSERT_LT EXPECT_TRUE
#define ASSERT_LE EXPECT_TRUE
#define ASSERT_GT EXPECT_TRUE
#define ASSERT_GE EXPECT_TRUE
#define ASSERT_NEAR EXPECT_TRUE
#define ASSERT_DOUBLE_EQ EXPECT_TRUE
#define ASSERT_FLOAT_EQ EXPECT_TRUE
#define ASSERT_STREQ EXPECT_TRUE
