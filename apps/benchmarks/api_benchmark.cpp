// Fits and separates through the public API: api_benchmark FILE.h5 K, for a float /x of two axes.

#include <hdf5.h>
#include <hdf5_hl.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <orthant/orthant.hpp>
#include <string>
#include <thread>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  std::array<hsize_t, 2> shape{};
  int axes = 0;
  const hid_t file = argc == 3 ? H5Fopen(argv[1], H5F_ACC_RDONLY, H5P_DEFAULT) : -1;
  if (file < 0 || H5LTget_dataset_ndims(file, "x", &axes) < 0 || axes != 2) {
    std::fputs("usage: api_benchmark FILE.h5 K\n", stderr);
    MPI_Abort(MPI_COMM_WORLD, 2);
  }
  H5LTget_dataset_info(file, "x", shape.data(), nullptr, nullptr);
  std::vector<float> samples(shape[0] * shape[1]);
  H5LTread_dataset_float(file, "x", samples.data());
  H5Fclose(file);

  using Clock = std::chrono::steady_clock;
  const auto start = Clock::now();
  const orthant::Result result =
      orthant::fit(MPI_COMM_SELF, samples, static_cast<orthant::Index>(shape[1]),
                   {.sources = std::stoi(argv[2])});
  const auto fitted = Clock::now();
  const std::vector<float> sources = orthant::separate(
      result.model, samples, static_cast<int>(std::thread::hardware_concurrency()));
  std::printf("fit %.3f s, separate %.3f s\n",
              std::chrono::duration<double>(fitted - start).count(),
              std::chrono::duration<double>(Clock::now() - fitted).count());
  MPI_Finalize();
}
