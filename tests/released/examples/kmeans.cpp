// Rows read into a struct, kept, and used in a loop: k-means over the points of a table.
//
//   mpirun kmeans points.h5:/xyz -D k=4 -o centres.h5
#include <cstdint>
#include <millrace/millrace.hpp>
#include <vector>

namespace mr = millrace;

namespace {

struct Point {
  double x;
  double y;
  double z;
};

/// Exact sums make the centres the same at any number of ranks.
struct Cluster {
  std::uint64_t size = 0;
  mr::ExactSum x;
  mr::ExactSum y;
  mr::ExactSum z;
};

Cluster merge(Cluster a, const Cluster& b) {
  a.size += b.size;
  a.x += b.x;
  a.y += b.y;
  a.z += b.z;
  return a;
}

double squared_distance(const Point& a, const Point& b) {
  return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y) + (a.z - b.z) * (a.z - b.z);
}

std::size_t nearest(const std::vector<Point>& centres, const Point& point) {
  std::size_t best = 0;
  for (std::size_t i = 1; i < centres.size(); ++i)
    if (squared_distance(centres[i], point) < squared_distance(centres[best], point)) best = i;
  return best;
}

void kmeans(mr::Job& job) {
  const auto points = job.rows_as<Point>({"1", "2", "3"}).keep<Point>();
  // Equal keys stay in input order, so the first k points are the first centres.
  std::vector<Point> centres;
  const auto first_points =
      points.map<int, Point>([](const Point& point, auto& emit) { emit(0, point); })
          .first(job.param<std::size_t>("k"));
  for (const auto& [key, point] : first_points.collect()) centres.push_back(point);
  if (centres.empty()) throw mr::Error("k-means needs points, and a k above 0");

  bool has_moved = true;
  for (int round = job.param("rounds", 100); round > 0 && has_moved; --round) {
    const auto clusters = points
                              .map<std::size_t, Cluster>([&](const Point& p, auto& emit) {
                                emit(nearest(centres, p),
                                     {1, mr::ExactSum(p.x), mr::ExactSum(p.y), mr::ExactSum(p.z)});
                              })
                              .reduce(merge)
                              .collect();
    has_moved = false;
    for (const auto& [number, cluster] : clusters) {
      const auto size = static_cast<double>(cluster.size);
      const Point centre{cluster.x.value() / size, cluster.y.value() / size,
                         cluster.z.value() / size};
      has_moved |= squared_distance(centre, centres[number]) != 0;
      centres[number] = centre;
    }
  }
  job.source(centres, [](const Point& centre, auto& emit) { emit(centre); }).write({"x", "y", "z"});
}

}  // namespace

int main(int argc, char** argv) { return mr::run(argc, argv, kmeans); }
