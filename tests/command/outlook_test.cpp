#include <cmath>
#include <format>
#include <nlohmann/json.hpp>

#include "scratch.hpp"
#include "tangentia/execution.hpp"

namespace tangentia::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Outlook : public Scratch {
 protected:
  static std::string line() {
    std::string text = "size,price\n";
    for (int i = 0; i < 30; ++i) text += std::format("{},{}\n", i, 1000 + 50 * i);
    return write("line.csv", text);
  }
};

TEST_F(Outlook, TrustSeparatesTheTwoRegimes) {
  const std::string wave = "forecast --sphere 2 --target 'sin(8*theta)' --net two-layer";
  const auto narrow = answer(wave + " --width 4000 --weight-std 1");
  EXPECT_LT(narrow["trusted_steps"], narrow["steps_to_tolerance"]);
  EXPECT_THAT(run(wave).out, HasSubstr("For the infinitely wide network"));
  const auto wide = answer(wave + " --width 16000 --weight-std 30");
  EXPECT_GE(wide["trusted_steps"], wide["steps_to_tolerance"]);
  EXPECT_TRUE(answer(wave + " --trust off")["trusted_steps"].is_null());
  EXPECT_EQ(answer(std::format("{} --verify --width {}", wave,
                               narrow["trust"]["width"].get<long>()))["follows"],
            true);
}

// The promise is statistical: nine runs in ten. benchmarks/calibration.py measures it at length.
TEST_F(Outlook, TrainingFollowsUpToTheTrustedStep) {
  int kept = 0;
  int useful = 0;
  for (const char* flags :
       {"--width 64", "--net pytorch --width 64 --activation tanh",
        "--net two-layer --momentum 0.9", "--depth 1 --activation gelu --width 300"}) {
    for (int seed = 0; seed < 3; ++seed) {
      const auto result =
          answer(std::format("forecast --sphere 3 --samples 300 --target 'zonal(3)' --steps 2000 "
                             "--verify --seed {} {}",
                             seed, flags));
      const auto& parted = result["parted_at"];
      kept += parted.is_null() || result["trusted_steps"] < parted;
      useful += 8 * result["trusted_steps"].get<long>() >=
                (parted.is_null() ? result["trained"]["steps"] : parted);
    }
  }
  EXPECT_GE(kept, 10);
  EXPECT_GE(useful, 6);
}

TEST_F(Outlook, PredictSendsOtherKindsOfTrainingOn) {
  for (const char* flags : {"--optimizer adam", "--batch-size 5", "--weight-decay 0.1"}) {
    expect_refusal(std::format("predict {} {}", line(), flags), "forecast and train take");
  }
}

TEST_F(Outlook, PredictsInTheTargetsUnitsWithoutTestLabels) {
  const auto result =
      answer("predict " + line() + " --test " + write("new.csv", "Size\n10.5\n20.5\n"));
  EXPECT_NEAR(result["predictions"][1], 2025, 1);
  EXPECT_FALSE(result.contains("rmse"));
  EXPECT_NEAR(answer("predict line.csv --test " + write("bare.csv", "10.5\n"))["predictions"][0],
              1525, 1);
  EXPECT_NEAR(
      answer("predict line.csv --test " + write("known.csv", "size,price\n10,1503\n"))["rmse"], 3,
      1e-6);
}

TEST_F(Outlook, EachOutputsVarianceHasItsOwnUnits) {
  write("two.csv", "a,u,v\n1,1,1000\n2,3,3000\n4,2,2000\n7,5,5000\n");
  const auto variances =
      answer("predict two.csv --label u,v --kernel nngp --ridge 0.1 --plot p.svg")["variances"];
  EXPECT_NEAR(variances[1].get<double>() / variances[0].get<double>(), 1e6, 1e-3);
  EXPECT_EQ(run("predict --scale none --plot p.svg " + write("flat.csv", "1,2\n2,2\n5,2\n")).status,
            0);
}

TEST_F(Outlook, EnergySharesSumToOneFromARandomStart) {
  const auto result =
      answer("forecast --sphere 2 --samples 50 --target x1/100 --start random --trust off");
  double sum = result["slower_share"];
  for (const auto& band : result["energy"]) sum += band["share"].get<double>();
  EXPECT_NEAR(sum, 1, 1e-9);
}

TEST_F(Outlook, ClassNamesStayTextInASpreadsheet) {
  write("odd.csv", "a,kind\n1,=1+1\n2,=1+1\n8,\"b\"\"c\"\n9,\"b\"\"c\"\n");
  EXPECT_EQ(answer("predict odd.csv")["accuracy"], 1);
  const std::string table = run("predict odd.csv --csv").out;
  EXPECT_THAT(table, HasSubstr("\n1,\"'=1+1\","));
  EXPECT_THAT(table, HasSubstr("\n3,\"b\"\"c\","));
}

TEST_F(Outlook, TakesAGramMatrixFromAFile) {
  const std::string files =
      write("g.csv", "1,0\n0,3\n") + " --kernel precomputed --labels " + write("y.csv", "1\n1\n");
  EXPECT_NEAR(answer("predict --ridge 0.5 " + files)["predictions"][1], 6.0 / 7, 1e-15);
  EXPECT_NEAR(answer("forecast " + files)["max_learning_rate"], 4.0 / 3, 1e-12);
  EXPECT_NEAR(answer("spectrum g.csv --kernel precomputed")["smallest_eigenvalue"], 0.5, 1e-12);
  expect_refusal("forecast --kernel precomputed --labels y.csv " + write("h.csv", "1,0.5\n0,3\n"),
                 "not symmetric");
}

TEST_F(Outlook, TunesASignalAndAnImage) {
  std::string signal = "volts\n";
  for (int i = 0; i < 2000; ++i) signal += std::format("{}\n", std::sin(0.2 * i));
  const auto result = answer("tune --fourier-scale 1,50,5000 --steps 2000 --width 64 " +
                             write("signal.csv", signal));
  EXPECT_EQ(result["candidates"][0]["settings"]["fourier_scale"], 50);
  EXPECT_TRUE(result["candidates"][0]["trusted_steps"].is_number());
  expect_refusal("tune signal.csv --fourier-scale 3", "nothing to choose");

  ASSERT_EQ(run("spectrum --sphere 2 --plot chart.png").status, 0);
  const auto image = answer(
      "forecast chart.png --resize 52 --fourier-scale 4 --steps 50 --width 64 --report image.html");
  EXPECT_EQ(image["data"]["points"], 26 * 19);
  EXPECT_EQ(image["data"]["outputs"], 3);
  EXPECT_THAT(read("image.html"), HasSubstr("Test pixels"));
  expect_refusal("forecast " + write("cut.png", read("chart.png").substr(0, 200)), "damaged");
}

using Reports = Scratch;

TEST_F(Reports, KeepUsersTextAsText) {
  const std::string name =
      write("<b>`touch x`.csv", "a,<script>alert(1)</script>\n1,1\n2,4\n3,2\n");
  ASSERT_EQ(run("forecast '" + name +
                "' --verify --width 50 --steps 20 --report page.html --plot a.pdf --csv a.csv")
                .status,
            0);
  const std::string page = read("page.html");
  EXPECT_THAT(page, Not(testing::AnyOf(HasSubstr("<script"), HasSubstr("<b>"))));
  EXPECT_THAT(page, testing::AllOf(HasSubstr("&#60;script&#62;"), HasSubstr("data:image/svg+xml"),
                                   HasSubstr("seed 0")));
  EXPECT_THAT(read("a.pdf"), testing::StartsWith("%PDF"));
  EXPECT_THAT(read("a.csv"), HasSubstr("\"Residual\",\"kernel\",1.0,0.78"));
  EXPECT_FALSE(std::filesystem::exists("x"));
  expect_refusal("forecast '" + name + "' --csv '" + name + "'", "input file");
  expect_refusal("spectrum --sphere 2 --plot a.jpg", ".svg");
}

TEST_F(Reports, GiveTheNumbersWithoutGnuplot) {
  const Outcome outcome =
      run("spectrum --sphere 2 --report page.html --plot a.svg", "PATH=/nowhere");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, HasSubstr("largest eigenvalue"));
  EXPECT_THAT(outcome.err, HasSubstr("install gnuplot-nox"));
  EXPECT_THAT(read("page.html"), HasSubstr("<table>"));
}

TEST_F(Reports, EveryExperimentRunsAndIsDrawn) {
  const auto figures = answer("reproduce all --tiny --out figures --report all.html")["figures"];
  ASSERT_EQ(figures.size(), 21);
  for (const auto& figure : figures) {
    EXPECT_FALSE(figure["findings"].empty());
    EXPECT_THAT(read("figures/" + figure["id"].get<std::string>() + ".svg"),
                HasSubstr("a tiny run"));
  }
  EXPECT_EQ(answer("reproduce --list")["experiments"].size(), 21);
  expect_refusal("reproduce basri-9", "no experiment");
}

TEST_F(Reports, TheQuickExperimentsAgreeWithThePapers) {
  for (const char* id : {"basri-3", "basri-4", "basri-5", "basri-7d", "su-yang-1b", "su-yang-2a"}) {
    const auto figure = answer(std::format("reproduce {}", id));
    for (const auto& finding : figure["findings"]) EXPECT_EQ(finding["holds"], true) << finding;
  }
}

TEST_F(Reports, AFullRunResumes) {
  const std::string prefix = "XDG_CACHE_HOME=." + kInterrupted;
  EXPECT_THAT(run("reproduce basri-6b --full", prefix).out, HasSubstr("resumes"));
  const std::string saved =
      std::format("tangentia/reproduce-{}-basri-6b-full-0/basri-6b-paper.npy", version());
  const std::string first = read(saved).substr(128);
  run("reproduce basri-6b --full", prefix);
  EXPECT_THAT(read(saved).substr(128), testing::StartsWith(first));
  EXPECT_GT(read(saved).size(), first.size() + 128);
}

}  // namespace
}  // namespace tangentia::test
