// An iterative job: k-means clustering of a table's rows, which are parsed into a struct and
// persisted with keep().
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

/// Exact sums make the centres independent of the rank count.
struct Cluster {
  std::uint64_t size = 0;
  mr::ExactSum x;
  mr::ExactSum y;
  mr::ExactSum z;
};

Cluster merge_clusters(Cluster a, const Cluster& b) {
  a.size += b.size;
  a.x += b.x;
  a.y += b.y;
  a.z += b.z;
  return a;
}

double get_squared_distance(const Point& a, const Point& b) {
  return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y) + (a.z - b.z) * (a.z - b.z);
}

std::size_t find_nearest(const std::vector<Point>& centres, const Point& point) {
  std::size_t nearest_index = 0;
  for (std::size_t i = 1; i < centres.size(); ++i)
    if (get_squared_distance(centres[i], point) <
        get_squared_distance(centres[nearest_index], point))
      nearest_index = i;
  return nearest_index;
}

void run_kmeans(mr::Job& job) {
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
    const auto clusters =
        points
            .map<std::size_t, Cluster>([&](const Point& point, auto& emit) {
              emit(find_nearest(centres, point),
                   {1, mr::ExactSum(point.x), mr::ExactSum(point.y), mr::ExactSum(point.z)});
            })
            .reduce(merge_clusters)
            .collect();
    has_moved = false;
    for (const auto& [index, cluster] : clusters) {
      const auto size = static_cast<double>(cluster.size);
      const Point centre{cluster.x.value() / size, cluster.y.value() / size,
                         cluster.z.value() / size};
      has_moved |= get_squared_distance(centre, centres[index]) != 0;
      centres[index] = centre;
    }
  }
  job.source(centres, [](const Point& centre, auto& emit) { emit(centre); }).write({"x", "y", "z"});
}

}  // namespace

int main(int argc, char** argv) { return mr::run(argc, argv, run_kmeans); }
