#include "io/npz.hpp"

#include <zip.h>

#include <algorithm>

#include "backend/cpu/padded.hpp"
#include "core/words.hpp"
#include "io/text.hpp"

namespace tangentia::io {
namespace {

class Archive {
 public:
  explicit Archive(std::string_view bytes) {
    zip_source_t* source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr);
    zip_.reset(zip_open_from_source(source, ZIP_RDONLY, nullptr));
    if (!zip_) {
      zip_source_free(source);
      refuse("the zip archive is cut short or damaged");
    }
    for (zip_int64_t i = 0; i < zip_get_num_entries(zip_.get(), 0); ++i) {
      const char* letters = zip_get_name(zip_.get(), i, 0);
      const std::string_view name = letters != nullptr ? letters : "";
      if (name.starts_with("xl/"))
        refuse("this is an Excel workbook (xlsx); save the sheet as CSV");
      if (name.ends_with(".npy")) names_.emplace_back(name.substr(0, name.size() - 4));
    }
    if (names_.empty())
      refuse("this zip archive is no npz file; unpack it, or save the data as CSV, npy or npz");
  }

  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }

  // The first of these that the archive has, in any letter case.
  [[nodiscard]] std::optional<std::string> find(const std::vector<std::string>& wanted) const {
    for (const std::string& name : wanted) {
      if (std::ranges::contains(names_, name)) return name;
      const auto found = std::ranges::find(names_, folded(name), folded);
      if (found != names_.end()) return *found;
    }
    return std::nullopt;
  }

  [[nodiscard]] Array read(const std::string& name, Index limit) const {
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> entry(
        zip_fopen(zip_.get(), (name + ".npy").c_str(), 0), zip_fclose);
    InputFile file([&entry](std::span<char> bytes) {
      const zip_int64_t got = entry ? zip_fread(entry.get(), bytes.data(), bytes.size()) : -1;
      if (got < 0) refuse("it is damaged");
      return static_cast<std::size_t>(got);
    });
    return about("the array " + quote(name), [&] {
      if (!is_npy(file.peek(8))) refuse("it is damaged");
      Array array = read_npy(file, limit);
      // The checksum comes at the end.
      while (!file.read(1U << 20U).empty()) {
      }
      return array;
    });
  }

 private:
  std::unique_ptr<zip_t, void (*)(zip_t*)> zip_{nullptr, zip_discard};
  std::vector<std::string> names_;
};

// `letter` is x or y.
std::vector<std::string> candidates(const std::string& given, const std::string& letter,
                                    bool twin) {
  if (!twin) return given.empty() ? std::vector{letter, letter + "_train"} : std::vector{given};
  std::string name = given.empty() ? letter + "_train" : folded(given);
  const std::size_t train = name.find("train");
  return {train == std::string::npos ? name + "_test" : name.replace(train, 5, "test")};
}

}  // namespace

bool is_zip(std::string_view start) { return start.starts_with("PK\x03\x04"); }

Bundle read_npz(std::string_view bytes, const ArrayChoice& choice, Index limit) {
  const Archive archive(bytes);
  if (archive.names().size() == 1) return {archive.read(archive.names()[0], limit)};
  // Test arrays go with each other alone.
  const bool twins = choice.test && (archive.find(candidates(choice.features, "x", true)) ||
                                     archive.find(candidates(choice.labels, "y", true)));
  const auto find = [&](const std::string& given, const std::string& letter) {
    std::vector<std::string> wanted = candidates(given, letter, twins);
    // The flag may name a column of a training file in another format.
    if (choice.test) wanted.push_back(twins ? letter + "_test" : letter);
    return archive.find(wanted);
  };
  const auto x = find(choice.features, "x");
  const auto y = choice.with_labels ? find(choice.labels, "y") : std::nullopt;
  const bool needs_y = !choice.with_features || (choice.with_labels && !choice.test);
  const std::optional<std::string>& first = choice.with_features ? x : y;
  if (!first || (needs_y && !y)) {
    refuse("it has the arrays {}; name one with {}", listed(archive.names(), quote),
           choice.with_features && !x ? "--features" : "--label");
  }
  Array array = archive.read(*first, limit);
  if (!choice.with_features || !y) return {std::move(array), 0, quote(*first)};

  const Array labels = archive.read(*y, limit);
  if (labels.rows_in_file != array.rows_in_file) {
    refuse("{} has {} but {} has {}", quote(*first), counted(array.rows_in_file, "row"), quote(*y),
           labels.rows_in_file);
  }
  const Matrix& left = array.values;
  Matrix both = Matrix::uninitialized(left.rows(), left.cols() + labels.values.cols());
  convert(left.view(), both.view());
  convert(labels.values.view(),
          both.view().block(0, left.cols(), left.rows(), labels.values.cols()));
  return {{std::move(both), array.rows_in_file, array.shape},
          labels.values.cols(),
          std::format("{}, with the labels {}", quote(*first), quote(*y))};
}

}  // namespace tangentia::io
