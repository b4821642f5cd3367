# All that builds and tests Millrace, for those without root; see docs/install.md.
name: millrace
channels: [conda-forge, nodefaults]
dependencies:
  - gxx>=16
  - gcc>=16
  - cmake>=4.4
  - ninja
  - openmpi=5
  - hdf5=2.*=mpi_openmpi*
  - libboost-devel
  - libboost-mpi
  - libhwy
  - cli11
  - nlohmann_json
  - xxhash
  - isa-l
  - zstd
  - bzip2
  - xz
  - libarchive
  - libiconv
  - icu
  - simdjson
  - re2
  - libparquet>=25
  - libsqlite
  # For the tests.
  - gtest
  - git
  - time
  - zip
  - python
  - h5py
  - pandas
  - pytables
  - netcdf4
  - pyarrow
  - polars
  - python-duckdb
