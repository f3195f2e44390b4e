#include <format>

#include "io/arrays.hpp"
#include "io/dataset.hpp"
#include "io/text.hpp"
#include "scratch.hpp"

namespace tangentia::test {
namespace {

using namespace std::string_literals;
using testing::Contains;
using testing::HasSubstr;

class Reading : public Scratch {
 protected:
  static io::Dataset load(std::string_view bytes, io::ReadOptions options = {}) {
    options.file = write("data", bytes);
    return io::read_dataset(options);
  }

  static std::string error_of(std::string_view bytes, const io::ReadOptions& options = {}) {
    try {
      load(bytes, options);
    } catch (const std::invalid_argument& error) {
      return error.what();
    }
    return "no error";
  }

  static std::string npy(std::string_view type, bool fortran, std::string_view shape,
                         std::string_view data) {
    const std::string header =
        std::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}), }}\n", type,
                    fortran ? "True" : "False", shape);
    return std::format("\x93NUMPY{:c}{:c}{:c}{:c}{}{}", 1, 0, header.size(), 0, header, data);
  }
};

TEST_F(Reading, EveryWayOfSavingATableGivesTheSameData) {
  const Matrix x{{1.5, 1200}, {-2, 0.25}, {3, 7}};
  const Matrix y{{4}, {5}, {6}};
  for (const std::string_view text : {
           "a,b,y\n1.5,1200,4\n-2,0.25,5\n3,7,6\n",
           "1.5,1200,4\n-2,0.25,5\n3,7,6",
           "\uFEFF1.5,1200,4\r\n-2,0.25,5\r\n3,7,6\r\n",
           "a,b,y\r1.5,1200,4\r-2,0.25,5\r3,7,6\r",
           "a;b;y\n1,5;1200;4\n-2;0,25;5\n3;7;6\n",
           "1,5;1.200,0;4\n\u22122;0,25;5\n3;7;6\n",
           "a b\tc, d\ty\n1.5\t1200\t4\n-2\t0.25\t5\n3\t7\t6\n",
           "  a     b  y\n 1.5  1.2e3  4\n  -2   .25 \t+5\n   3     7  6 \n",
           "1,5 1200 4\n-2 0,25 5\n3 7,0 6\n",
           "\"a\",\"b, \"\"c\"\"\nd\",\"y\"\n\"1.5\",\"1,200.0\",\"4\"\n-2, 0.25, 5\n3,7,6\n",
           "a,b,y\n\"1,5\",1200,4\n-2,\"0,25\",5\n3,7,6\n",
           "My results\n\na,b,y\n1.5,1200,4\n\n-2,0.25,5\n,,\n3,7,6\n \n",
           "My results,,\nExported,2024,\na,b,y\n1.5,1200,4\n-2,0.25,5\n3,7,6\n",
           "sep=;\na;b;y;\n1.5;1200;4;\n-2;0.25;5;\n3;7;6;\n",
           "a,b,y\n1.5,1200,4,\n-2,0.25,5,\n3,7,6,\n",
           ",a,b,y\n0,1.5,1200,4\n1,-2,0.25,5\n2,3,7,6\n",
           ",0,1,2\n0,1.5,1200,4\n1,-2,0.25,5\n2,3,7,6\n",
           "\"a\" \"b\" \"y\"\n\"1\" 1.5 1200 4\n\"2\" -2 0.25 5\n\"3\" 3 7 6\n",
           "# made by hand\n# a b y\n1.5 1200 4\n-2 0.25 5\n3 7 6\n",
           "caf\xE9,b,y\n1.5,1200,4\n-2,0.25,5\n3,7,6\n",
           "4 1:1.5 2:1200\n+5 qid:3 1:-2 2:0.25 # note\n6 1:3 2:7\n",
           "4 0:1.5 1:1200\n5 0:-2 1:0.25\n6 0:3 1:7\n",
       }) {
    SCOPED_TRACE(text);
    const io::Dataset data = load(text);
    EXPECT_EQ(data.x, x);
    EXPECT_EQ(data.y, y);
    EXPECT_EQ(io::read_dataset({.file = write_gzipped("zipped", text)}).x, x);
  }
}

TEST_F(Reading, ALongPlainTableGivesTheSameAsOneWithASpace) {
  std::string text = "Title\n\n,a,y,b\r\n";
  for (int i = 0; i < 50'000; ++i)
    text += std::format("{},{},{},{}\r\n", i, 1e-3 * i, i % 3, -1e7 / (i + 1));
  const io::ReadOptions options{.label = {"y"}, .classes = true};
  const io::Dataset plain = load(text + "\n7,1,2,3\n", options);
  for (const char* last : {"\n7,1,2, 3\n", "\n\"7\",1,2,\"3\"\n"}) {
    const io::Dataset other = load(text + last, options);
    EXPECT_EQ(plain.x, other.x);
    EXPECT_EQ(plain.y, other.y);
    EXPECT_EQ(plain.notes, other.notes);
  }
  const io::Dataset cut = load(text + "broken\n", {.label = {"y"}, .limit = 300});
  EXPECT_EQ(cut.x, Matrix(plain.x.view().slice(0, 300)));
  EXPECT_EQ(plain.x(49'999, 1), -200);
  EXPECT_THAT(error_of(text + "7,1,2,3,4\n"), HasSubstr("line 50004 has 5 cells"));
  EXPECT_THAT(error_of(text + "7,1,nan,3\n"), HasSubstr("from line 50004"));
}

TEST_F(Reading, ALongTableWithTextAndGapsGivesTheSameAsOneWithASpace) {
  const std::array kinds{"red", R"("a ""b"", c")", " Mr. X ", "NA"};
  std::string text = "Title\na,kind,day,b,y\n";
  for (int i = 0; i < 50'000; ++i) {
    text += std::format("{},{},2024-01-{:02},{},{}\n", 2 * i, kinds[i % 4], 1 + i % 28,
                        i % 7 == 5 ? "" : std::to_string(0.5 * i), i % 3 == 0 ? "yes" : "no");
  }
  const io::ReadOptions options{.drop_missing = true};
  const io::Dataset plain = load(text + "7,red,2024-02-01,2,no\n", options);
  const io::Dataset other = load(text + "7,red,2024-02-01, 2,no\n", options);
  EXPECT_EQ(plain.x, other.x);
  EXPECT_EQ(plain.y, other.y);
  EXPECT_EQ(plain.notes, other.notes);
  EXPECT_EQ(plain.origins, other.origins);
  // The kinds are sorted, and 2 January 2024 is day 19,724 since 1970.
  EXPECT_THAT(Vector(std::from_range, plain.x.row(1)),
              testing::ElementsAre(2, 0, 1, 0, 19'724, 0.5));
  EXPECT_THAT(error_of(text), HasSubstr("from line 8"));
  EXPECT_THAT(error_of(text + "7,Total,2024-02-01,2,no\n"), HasSubstr("line 50003 looks like"));
  EXPECT_THAT(error_of(text + "x,red,2024-02-01,2,no\n"), HasSubstr("line 50003, column 'a'"));
}

TEST_F(Reading, ALongTestFileMayShowOnlyTheCodesThatAreNumbers) {
  const io::Dataset training = load("doors,y\n2,1\n5more,2\n4,3\n5more,4\n2,5\n4,6\n2,7\n");
  std::string text = "doors,y\n";
  for (int i = 0; i < 20; ++i) text += "4,1\n";
  const Matrix x = io::read_dataset({.file = write("test", text)}, &training.schema).x;
  EXPECT_EQ(Matrix(x.view().slice(19, 1)), (Matrix{{0, 1, 0}}));
}

TEST_F(Reading, AmbiguousOrBrokenTablesNameTheCause) {
  for (const auto& [text, words] : std::vector<std::pair<std::string, std::string>>{
           {"a,y\n1,2\n,3\n4,5\n", "'a' (1, from line 3)"},
           {"a,y\n1,2\n3,NA\n4,5\n", "--drop-missing"},
           {"a,y\n1,2\n3o,3\n4,5\n6,7\n", "line 3, column 'a': '3o' is not a number"},
           {"a,y\n1,2\ninf,3\n4,5\n", "not finite"},
           {"a,y\n1,2\n1e999,3\n4,5\n", "not finite"},
           {"a,b,y\n1,2,3\n4,5\n6,7,8\n", "line 3 has 2 cells"},
           {"1,2\n4,5,6\n6,7,8\n1,1,1\n", "line 1 has 2 cells"},
           {"a,y\n1,2\n4,5,6\n6,7\n", "line 3 has 3 cells"},
           {"a;y\n1,234;2\n5,678;3\n", "--decimal"},
           {"a;y\n1,5;2\n5.5;3\n", "decimal mark"},
           {"x,2019,y\n1,2,3\n4,5,6\n", "--header"},
           {"a,y\n\"1,2\n3,4\n", "quote opens on line 2"},
           {"id,y\nq,1\nw,2\ne,3\nr,4\nt,5\n", "--ignore"},
           {"a,y\nred,1\nRed,2\nred,3\n", "--exact-text"},
           {"a,y\nr\xE9,1\nb,2\nb,3\n", "not UTF-8"},
           {"a,y\nb,1\nb,2\nTotal,3\n", "totals"},
           {"a,y\nm,kg\n1,2\n3,4\n5,6\n", "line 2"},
           {"\xFF\xFE"
            "a\0,\0y\0"s,
            "UTF-8"},
           {"a,y\n", "no rows"},
           {"", "no rows"},
           {"1 1:2 1:3\n", "must rise"},
           {"1 1:2\n2 1:x\n", "line 2"},
           {"1 1:2 999999999:1\n" + joined(std::vector<std::string>(5000, "1 1:1\n"), ""), "GB"},
       }) {
    EXPECT_THAT(error_of(text), HasSubstr(words)) << text.substr(0, 80);
  }
}

TEST_F(Reading, FlagsSettleWhatIsAmbiguous) {
  EXPECT_EQ(load("a;y\n1,234;2\n", {.format = {.decimal = ','}}).x(0, 0), 1.234);
  EXPECT_EQ(load("a;y\n1,234;2\n", {.format = {.decimal = '.'}}).x(0, 0), 1234);
  EXPECT_EQ(load("1,2\n3,4\n", {.format = {.header = true}}).x, Matrix{{3}});
  EXPECT_EQ(load("a,y\nred,1\nRed,2\nred,3\n", {.exact_text = true}).x.cols(), 2);
  const io::Dataset dropped = load("a,y\n1,2\n,3\n4,5\n", {.drop_missing = true});
  EXPECT_EQ(dropped.y, (Matrix{{2}, {5}}));
  EXPECT_THAT(dropped.notes, Contains(HasSubstr("Dropped 1 of 3 rows")));
  EXPECT_EQ(load("a,y\n1,2\n3,4\nbroken\n", {.limit = 2}).x.rows(), 2);
}

TEST_F(Reading, ColumnsAreChosenByNameOrPosition) {
  const std::string text = "Size (m),\"a,b\",c,d\n1,2,3,4\n5,6,7,8\n";
  EXPECT_EQ(load(text, {.label = {"size (M)"}, .ignore = {"a,b"}}).x, (Matrix{{3, 4}, {7, 8}}));
  EXPECT_EQ(load(text, {.label = {"c,4"}, .features = {"2"}}).y, (Matrix{{3, 4}, {7, 8}}));
  EXPECT_THAT(error_of(text, {.label = {"e"}}), HasSubstr("'Size (m)', 'a,b', 'c', 'd'"));
  EXPECT_THAT(error_of(text, {.ignore = {"d"}}), HasSubstr("--label"));
}

TEST_F(Reading, TextAndClassesAreOneHot) {
  const io::Dataset data =
      load("colour,y\nr\u00E9d,10\nblue,9\nre\u0301d ,10\n", {.classes = true});
  EXPECT_EQ(data.x, (Matrix{{0, 1}, {1, 0}, {0, 1}}));
  EXPECT_EQ(data.y, (Matrix{{0, 1}, {1, 0}, {0, 1}}));
  EXPECT_TRUE(load("1,cat\n2,dog\n3,cat\n").classes);
  EXPECT_EQ(load("1,cat\n2,dog\n3,cat\n").x.rows(), 3);
}

TEST_F(Reading, TestFileUsesTheTrainingColumnsAndCodes) {
  const io::Dataset training = load("a,colour,y\n1,red,2\n3,blue,4\n5,red,6\n");
  const auto test = [&](std::string_view text) {
    return io::read_dataset({.file = write("test", text)}, &training.schema);
  };
  EXPECT_EQ(test("y,colour,a\n7,red,8\n").x, (Matrix{{8, 0, 1}}));
  EXPECT_THROW(test("a,colour,y\n7,green,8\n"), std::invalid_argument);
}

TEST_F(Reading, NpyInEitherOrderAndByteOrder) {
  const io::ReadOptions unlabelled{.needs_target = false};
  const Matrix expected{{1, 2, 3, 4}, {5, 6, 7, -8}};
  EXPECT_EQ(load(npy("|i1", false, "2, 2, 2", "\1\2\3\4\5\6\7\xF8"), unlabelled).x, expected);
  EXPECT_EQ(load(npy("|i1", true, "2, 2, 2", "\1\5\3\7\2\6\4\xF8"), unlabelled).x, expected);
  EXPECT_EQ(load(npy(">u2", false, "1,", "\1\2"), unlabelled).x, Matrix{{258}});
  EXPECT_EQ(load(npy("<f2", false, "2,", "\0\xC1\1\0"s), unlabelled).x,
            (Matrix{{-2.5}, {0x1p-24}}));
  EXPECT_EQ(load(npy(">f4", false, "1,", "\x3F\xC0\0\0"s), unlabelled).x, Matrix{{1.5}});
  io::write_npy("written.npy", expected);
  EXPECT_EQ(load(read("written.npy"), unlabelled).x, expected);
  EXPECT_THAT(error_of(npy("<f8", false, "99999999999, 9", "12345678")), HasSubstr("cut short"));
  EXPECT_THAT(error_of(npy("<c8", false, "1,", "12345678")), HasSubstr("real number"));
  EXPECT_THAT(error_of(npy("<f2", false, "1, 2", "\0\x7E\0\x3C"s)), HasSubstr("from row 1"));
}

TEST_F(Reading, AnEmptyAxisAfterHugeOnesIsEmpty) {
  EXPECT_THAT(error_of("\0\0\x08\x29"s + std::string(160, '\x7F') + std::string(4, '\0')),
              HasSubstr("empty"));
}

TEST_F(Reading, IdxLabelsAreClassesAndMustMatchInLength) {
  const std::string images =
      "\0\0\x08\3"
      "\0\0\0\3"
      "\0\0\0\1"
      "\0\0\0\2"
      "\1\2\3\4\5\xFF"s;
  const std::string labels = write_gzipped("labels",
                                           "\0\0\x08\1"
                                           "\0\0\0\3"
                                           "\7\2\7"s);
  const io::Dataset data = load(images, {.labels_file = labels});
  EXPECT_EQ(data.x, (Matrix{{1, 2}, {3, 4}, {5, 255}}));
  EXPECT_EQ(data.y, (Matrix{{0, 1}, {1, 0}, {0, 1}}));
  const std::string two = write("two",
                                "\0\0\x08\1"
                                "\0\0\0\2"
                                "\7\2"s);
  EXPECT_THAT(error_of(images, {.labels_file = two, .limit = 2}), HasSubstr("has 2 rows but"));
  EXPECT_THAT(error_of(images), HasSubstr("--labels"));
  const std::string zipped = read(write_gzipped("zipped", images));
  EXPECT_THAT(error_of(zipped.substr(0, zipped.size() - 6), {.labels_file = labels}),
              HasSubstr("cut short"));
}

}  // namespace
}  // namespace tangentia::test
