// assimp ignores a glTF's required extensions, and reads every vertex attribute as floats whatever
// its type. TinyGLTF reads the file first, to refuse the former and convert the latter.
#ifndef EXAMPLES_IMPORT_GLTF_HPP
#define EXAMPLES_IMPORT_GLTF_HPP

#include <string>

// `bytes` are the contents of `path`, and are replaced if assimp would misread them. Throws the
// cause if that cannot be done.
void prepare_gltf(const std::string &path, bool binary, std::string &bytes);

#endif
