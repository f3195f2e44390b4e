#include "kernel/tiled/tiled_gram.hpp"

#include <algorithm>
#include <vector>

#include "backend/cpu/parallel.hpp"
#include "backend/simd/tile_product.hpp"
#include "core/ranks.hpp"

namespace tangentia {
namespace {

using simd::kTile;
constexpr Index kTileSize = kTile * kTile;
// This many vectors and their sums fit in the first-level cache beside a strip of the tile.
constexpr Index kVectorsPerPass = 12;

// Squares of tiles, in rounds. Within a round no two share a row or a column, so they add to the
// result at once, and in an order that does not depend on the threads. Ranks take whole rounds.
class Schedule {
 public:
  struct Square {
    Index row;  ///< Of its first tile.
    Index col;
    Index number;  ///< Of that tile, among this rank's.
  };

  Schedule(Index size, const Ranks* ranks)
      : tile_rows_(ceil_div(size, kTile)), side_(side_for(tile_rows_)) {
    const Index across = ceil_div(tile_rows_, side_);
    for (Index sum = 0; sum < across; ++sum) {
      if (!is_own_task(ranks, sum)) continue;
      rounds_.emplace_back();
      for (Index row = 0; row < across; ++row) {
        const Index col = (sum + across - row) % across;
        if (col > row) continue;
        const Square square{row * side_, col * side_, tiles_};
        rounds_.back().push_back(square);
        visit(square, [&](TilePosition /*at*/, Index /*number*/) { ++tiles_; });
      }
    }
  }

  // A larger square uses each vector's entries more often, but leaves fewer tasks in a round.
  static Index side_for(Index tile_rows) { return std::clamp<Index>(tile_rows / 48, 1, 4); }

  [[nodiscard]] Index tiles() const { return tiles_; }
  [[nodiscard]] const std::vector<std::vector<Square>>& rounds() const { return rounds_; }

  /// Column by column.
  template <class Visit>
  void visit(const Square& square, const Visit& visit) const {
    Index number = square.number;
    for (Index col = square.col; col < std::min(square.col + side_, tile_rows_); ++col) {
      for (Index row = std::max(square.row, col); row <= last_row(square); ++row)
        visit(TilePosition{row, col}, number++);
    }
  }

  [[nodiscard]] Index last_row(const Square& square) const {
    return std::min(square.row + side_, tile_rows_) - 1;
  }

 private:
  Index tile_rows_;
  Index side_;
  Index tiles_ = 0;
  std::vector<std::vector<Square>> rounds_;
};

template <class T>
class TiledGram final : public SymmetricOperator {
 public:
  TiledGram(const TiledSystem& system, double bytes, const Execution& execution)
      : size_(system.size()),
        points_(system.points<T>(system.x(), execution.threads)),
        threads_(execution.threads),
        ranks_(execution.ranks),
        schedule_(size_, ranks_),
        stored_(std::min(schedule_.tiles(), static_cast<Index>(bytes / (kTileSize * sizeof(T))))) {
    tiles_.resize(stored_ * kTileSize);
    std::vector<Schedule::Square> squares;
    for (const auto& round : schedule_.rounds()) {
      std::ranges::copy_if(round, std::back_inserter(squares),
                           [&](const Schedule::Square& square) { return square.number < stored_; });
    }
    parallel_stage("Gram matrix", std::ssize(squares), execution, [&](Index task, int /*worker*/) {
      schedule_.visit(squares[task], [&](TilePosition at, Index number) {
        if (number < stored_) compute(at, &tiles_[number * kTileSize]);
      });
    });
    const double recomputed = -least_over(ranks_, static_cast<double>(stored_ - schedule_.tiles()));
    const double entries =
        square(static_cast<double>(size_)) / 2 / static_cast<double>(rank_count(ranks_));
    const double bytes_each = sizeof(T);
    cost_ = {entries * kByteCost * bytes_each +
                 recomputed * kTileSize * system.entry_cost() * bytes_each / 4,
             entries * bytes_each};
    if (recomputed == 0 && stored_ == schedule_.tiles()) points_.reset();
  }

  [[nodiscard]] Index size() const override { return size_; }
  [[nodiscard]] ProductCost cost() const override { return cost_; }

  void apply(MatrixView vectors, View<double> products) const override {
    const Padded<T> inputs(vectors);
    Padded<double> sums(vectors.rows(), size_);
    std::vector<Scratch> scratch(worker_count(threads_));
    for (const auto& round : schedule_.rounds()) {
      parallel_for(std::ssize(round), threads_, [&](Index task, int worker) {
        multiply(round[task], inputs.view(), sums.view(), scratch[worker]);
      });
    }
    sum_over(ranks_, {sums.row(0), static_cast<std::size_t>(sums.rows() * sums.stride())});
    convert(sums.view(), products);
  }

 private:
  struct Scratch {
    detail::Storage<T> tile;
    Padded<T> column_sums;
  };

  View<const T> tile_at(TilePosition at, const T* memory) const {
    return {memory, tile_extent(at.row, size_), tile_extent(at.col, size_), kTile};
  }

  View<const T> compute(TilePosition at, T* memory) const {
    const View<const T> tile = tile_at(at, memory);
    points_->compute(at.row * kTile, *points_, at.col * kTile,
                     {memory, tile.rows(), tile.cols(), kTile});
    std::fill(memory + tile.rows() * kTile, memory + round_up(tile.rows(), 4) * kTile, T{0});
    return tile;
  }

  void multiply(const Schedule::Square& square, View<const T> inputs, View<double> sums,
                Scratch& scratch) const {
    if (scratch.column_sums.rows() == 0) scratch.column_sums = {inputs.rows(), kTile};
    schedule_.visit(square, [&](TilePosition at, Index number) {
      if (number >= stored_) scratch.tile.resize(kTileSize);
      const View<const T> tile = number < stored_ ? tile_at(at, &tiles_[number * kTileSize])
                                                  : compute(at, scratch.tile.data());
      for (Index first = 0; first < inputs.rows(); first += kVectorsPerPass) {
        const Index count = std::min(kVectorsPerPass, inputs.rows() - first);
        simd::multiply_tile(simd::TileProduct<T>{
            .tile = tile,
            .at_rows = inputs.block(first, at.row * kTile, count, tile.rows()),
            .at_columns = inputs.block(first, at.col * kTile, count, tile.cols()),
            .row_sums = sums.block(first, at.row * kTile, count, tile.rows()),
            .column_sums = scratch.column_sums.view().slice(first, count)});
      }
      // A tile on the diagonal is whole, so its rows' sums are all that it adds.
      const bool ends_column = at.row == schedule_.last_row(square);
      for (Index v = 0; v < inputs.rows() && ends_column && at.row != at.col; ++v) {
        double* sum = &sums(v, at.col * kTile);
        const T* part = scratch.column_sums.row(v);
        for (Index j = 0; j < kTile; ++j) sum[j] += part[j];
      }
      if (ends_column || at.row == at.col) scratch.column_sums.clear();
    });
  }

  Index size_;
  std::unique_ptr<KernelPoints<T>> points_;  ///< Null if every tile is stored.
  int threads_;
  const Ranks* ranks_;
  Schedule schedule_;
  Index stored_;
  detail::Storage<T> tiles_;
  ProductCost cost_;
};

}  // namespace

double tile_bytes(Index size, Precision precision, const Ranks* ranks) {
  const Index tile_rows = ceil_div(size, kTile);
  const Index side = Schedule::side_for(tile_rows);
  const Index across = ceil_div(tile_rows, side);
  const Index shared = ceil_div(across, rank_count(ranks)) * (across / 2 + 1) * side * side;
  return static_cast<double>(std::min(lower_tile_number(tile_rows, 0), shared)) * kTileSize *
         bytes_of(precision);
}

std::unique_ptr<SymmetricOperator> tiled_gram(const TiledSystem& system, Precision precision,
                                              double bytes, const Execution& execution) {
  if (precision == Precision::float32)
    return std::make_unique<TiledGram<float>>(system, bytes, execution);
  return std::make_unique<TiledGram<double>>(system, bytes, execution);
}

}  // namespace tangentia
