# Writes OUTPUT, a source file with a digest of SETTINGS and of all the library's sources under ROOT.
# A checkpoint resumes exactly only in a build with the same digest.
file(GLOB_RECURSE files ${ROOT}/src/*pp ${ROOT}/src/CMakeLists.txt ${ROOT}/include/*pp)
foreach(file ${files})
  file(SHA256 ${file} hash)
  string(APPEND SETTINGS ${hash})
endforeach()
string(SHA256 digest "${SETTINGS}")
string(SUBSTRING ${digest} 0 16 digest)
file(WRITE ${OUTPUT}
  "namespace orthant::checkpoint {\nconst char* build_digest() { return \"${digest}\"; }\n}\n")
