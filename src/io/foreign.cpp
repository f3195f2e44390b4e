#include "io/foreign.hpp"

#include <algorithm>
#include <array>

#include "core/words.hpp"
#include "io/text.hpp"

namespace tangentia::io {

void refuse_foreign_file(std::string_view start) {
  struct Foreign {
    std::size_t offset;
    std::string_view mark;
    std::string_view name;
    std::string_view way_out;
  };
  static constexpr Foreign kFormats[] = {
      {0, "PAR1\x15", "a Parquet file", "convert it with pandas.read_parquet(FILE).to_csv(...)"},
      {8, "WAVEfmt", "a WAV file", "save its samples, from scipy.io.wavfile.read, as npy"},
      {8, "WAVEJUNK", "a WAV file", "save its samples, from scipy.io.wavfile.read, as npy"},
      {0, "MATLAB 5.0 MAT", "a MAT file", "save its arrays, from scipy.io.loadmat, as npz or npy"},
      {0, "MATLAB 7.3 MAT", "a MAT file", "save its matrix as CSV, with MATLAB's writematrix"},
      {0, "\x89HDF", "an HDF5 file", "save its arrays, from h5py, as npz or npy"},
      {0, "\xD0\xCF\x11\xE0", "an Excel workbook (xls)", "save the sheet as CSV"}};
  for (const auto& [offset, mark, name, way_out] : kFormats) {
    if (start.substr(std::min(offset, start.size())).starts_with(mark))
      refuse("this is {}, which is not read; {}", name, way_out);
  }
}

void refuse_foreign_text(std::string_view text) {
  std::string_view line;
  while (!text.empty() && (line.empty() || line.starts_with('%'))) line = trim(take_line(text));
  if (folded(line.substr(0, 9)) == "@relation") {
    refuse(
        "this is an ARFF file, which is not read; keep the lines after @data as CSV, or convert it "
        "with scipy.io.arff.loadarff");
  }
}

void check_extension(const std::filesystem::path& path, std::string_view extension) {
  static constexpr std::string_view kKnown[] = {
      ".arff", ".bmp",  ".bz2",     ".csv", ".docx", ".gif", ".gz",  ".h5",
      ".hdf5", ".html", ".jpeg",    ".jpg", ".json", ".mat", ".md",  ".npy",
      ".npz",  ".pdf",  ".parquet", ".pkl", ".png",  ".pt",  ".svg", ".tif",
      ".tiff", ".tsv",  ".wav",     ".xls", ".xlsx", ".xz",  ".zip"};
  const std::string own = folded(path.extension().string());
  // Plain text can hold any format but npy.
  const bool promises =
      std::ranges::contains(kKnown, own) || (own == ".txt" && extension == ".npy");
  if (promises && own != extension) {
    refuse("{} would hold {}, not {}; end its name in {}", path.string(), extension.substr(1),
           own.substr(1), extension);
  }
}

}  // namespace tangentia::io
