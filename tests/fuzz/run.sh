#!/usr/bin/env bash
# Fuzzes the text and .npy parsers under AddressSanitizer and UBSan. Usage: run.sh [SECONDS]
set -euo pipefail
# shellcheck source=cmake/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../cmake/setup.sh"
install_packages "${build_packages[@]}" clang libclang-rt-dev

cmake -S "$root" -B "$build" --log-level=WARNING # for config.hpp
mkdir -p "$build/fuzz/corpus"
cd "$build/fuzz"
read -ra libraries < <(pkg-config --cflags --libs eigen3 fmt libhwy)
clang++ -std=c++20 -g -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
  -D_GLIBCXX_ASSERTIONS -I"$root/include" -I"$build/include" -I"$root/src" -o parsers \
  "$root/tests/fuzz/parsers.cpp" "$root"/src/io/formats/{text,npy}.cpp "$root"/src/io/{array,sheet,strided}.cpp "$root"/src/base/{coordinates,units}.cpp \
  "$root"/src/base/{files,shape}.cpp "$root/src/kernels/cpu/layout.cpp" -DHWY_COMPILE_ONLY_SCALAR \
  "${libraries[@]}"
printf 'A title\r\n"a";"b";c\r\n1,5;-2e3;NA\r\n;;\r\n+4;5,25;6\r\n' >corpus/semicolons
printf '# note\n 1.5\t2 3D0\n4 5 nan\n7 8 9\n' >corpus/blanks
printf "\x93NUMPY\x01\x00\x3c\x00{'descr': '<f4', 'fortran_order': False, 'shape': (3, 2), }\n" >corpus/npy
./parsers -max_total_time="${1:-600}" -max_len=512 corpus
