// assimp reads text formats well only as exporters usually lay them out. It drops an indented line
// without a word, for example. These substitutions change the layout, and assimp does the reading.
#ifndef EXAMPLES_IMPORT_TEXT_HPP
#define EXAMPLES_IMPORT_TEXT_HPP

#include <string>

// A format is a file's extension, in small letters and without the dot.
bool has_text_form(const std::string &format);

// Throws the cause, quoting the line if there is one, if assimp would still misread the file.
void tidy_text(const std::string &format, std::string &bytes);

#endif
