#include "import_text.hpp"

#include <algorithm>
#include <cstdint>
#include <re2/re2.h>
#include <stdexcept>

namespace {

// Matches bytes, whatever they encode, with ^ and $ at the ends of each line.
struct pattern : RE2 {
    explicit pattern(const std::string &expression) : RE2("(?m)" + expression, RE2::Latin1) {
    }
};

bool has(re2::StringPiece text, const std::string &expression) {
    return RE2::PartialMatch(text, pattern(expression));
}

void replace(std::string &text, const std::string &expression, const char *with) {
    RE2::GlobalReplace(&text, pattern(expression), with);
}

// Leaves lines that end in \n, are not blank, and have no space around them.
void tidy_spacing(std::string &text) {
    if (has(text, R"(\A.{0,3}\x00)")) {
        throw std::runtime_error("it is not UTF-8 text: save it as UTF-8");
    }
    std::replace(text.begin(), text.end(), '\t', ' ');
    std::replace(text.begin(), text.end(), '\r', '\n');
    text += '\n';
    replace(text, R"(^\xEF\xBB\xBF)", ""); // a byte-order mark
    replace(text, R"( +\n[ \n]*|\n[ \n]+)", "\n");
    text.erase(0, text.find_first_not_of(" \n"));
}

// Takes the first line off text that tidy_spacing has left.
re2::StringPiece take_line(re2::StringPiece &text) {
    re2::StringPiece line = text.substr(0, text.find('\n'));
    text = text.substr(line.size() + 1);
    return line;
}

[[noreturn]] void refuse_line(re2::StringPiece line, const std::string &expected) {
    throw std::runtime_error("the line \"" + std::string(line.substr(0, 80)) + "\" should have " +
                             expected);
}

// ---- OBJ and MTL -------------------------------------------------------------------------------

void tidy_statements(std::string &text) {
    tidy_spacing(text);
    // A name may have a # in it, as "Material #25" does.
    replace(text, R"(^#.*| +#( .*)?$)", "");
    replace(text, R"(\\\n)", " ");
    replace(text, R"(^((?:v[tn]?|[flp]|K[ades]) [^#\n]*?) *#.*)", R"(\1)");
    // assimp refuses a file of under 16 bytes, such as one that had only comments.
    text.append(16, '\n');
}

// assimp skips a line that it does not understand, and every later index then means another vertex.
void tidy_obj(std::string &text) {
    tidy_statements(text);
    const std::string number = R"((?: +[-+]?(?:\d+(?:[.,]\d*)?(?:[eE][-+]?\d+)?|(?i:nan|inf))))";
    replace(text, R"( ([-+]?)\.(\d+(?:[eE][-+]?\d+)?)\b)", R"( \10.\2)"); // .5
    replace(text, R"(( [-+]?\d+\.\d*)([-+])e(\d+)\b)", R"(\1e\2\3)");     // 1.5+e3
    replace(text, "^(v" + number + "{6})" + number + "$", R"(\1)");       // a colour's alpha

    const struct {
        const char *keyword;
        pattern form;
        const char *expected;
    } rules[] = {
        {"v ", pattern("v(?:" + number + "{3,4}|" + number + "{6}) *"),
         "three numbers, and then at most a weight or a colour"},
        {"vn ", pattern("vn" + number + "{3} *"), "three numbers"},
        {"vt ", pattern("vt" + number + "{2,3} *"), "two or three numbers"},
        {"f ", pattern(R"(f(?: +[-+]?\d+(?:/[-+]?\d*){0,2})+ *)"), "only indices"},
    };
    for (re2::StringPiece rest = text; !rest.empty();) {
        re2::StringPiece line = take_line(rest);
        for (const auto &rule : rules) {
            if (line.starts_with(rule.keyword) && !RE2::FullMatch(line, rule.form)) {
                refuse_line(line, rule.expected);
            }
        }
    }
}

// ---- PLY ---------------------------------------------------------------------------------------

// assimp makes up the rows and numbers that are missing.
void require_whole_rows(re2::StringPiece header, re2::StringPiece rows) {
    const pattern element(R"(^element +(\S+) +(\d+)\n((?:(?:property|comment) .*\n)*))");
    std::string name;
    std::string properties;
    uint64_t count = 0;
    while (RE2::FindAndConsume(&header, element, &name, &count, &properties)) {
        // Some writers leave an empty list out.
        int lists = RE2::GlobalReplace(&properties, pattern("^property +list "), "");
        int columns = RE2::GlobalReplace(&properties, pattern("^property "), "");
        const pattern full(R"(\S+(?: +\S+){)" + std::to_string(std::clamp(columns - 1, 0, 999)) +
                           ",}");
        for (uint64_t row = 0; row < count && columns + lists > 0; row++) {
            if (rows.empty()) {
                throw std::runtime_error("it is cut short: it has " + std::to_string(row) +
                                         " of its " + std::to_string(count) + " " + name + " rows");
            }
            re2::StringPiece line = take_line(rows);
            if (!RE2::FullMatch(line, full)) {
                refuse_line(line, "the " + std::to_string(columns) + " values of a " + name);
            }
        }
    }
}

void tidy_ply(std::string &bytes) {
    if (has(bytes, R"(^\s*format\s+binary)")) {
        // assimp takes a first byte of 10 for the second half of a line ending.
        RE2::Replace(&bytes, pattern(R"(^end_header\n)"), "end_header\r\n");
        return;
    }
    tidy_spacing(bytes);
    const std::string last = "\nend_header\n";
    size_t end = bytes.find(last);
    if (end == std::string::npos) {
        throw std::runtime_error("it has no end_header line");
    }
    re2::StringPiece text = bytes;
    require_whole_rows(text.substr(0, end + 1), text.substr(end + last.size()));
}

// ---- STL ---------------------------------------------------------------------------------------

// A binary STL may start with "solid" too, but has a zero byte in its count of triangles.
void tidy_stl(std::string &bytes) {
    const size_t header = 84;
    const size_t triangle = 50;
    if (bytes.size() < header || bytes[header - 1] != '\0') {
        if (has(bytes, R"(\A(\xEF\xBB\xBF)?\s*(?i:solid)[^\x00]*\z)")) {
            tidy_spacing(bytes);
        }
        if (has(bytes, R"(\ASOLID[^\x00]*\z)")) {
            std::transform(bytes.begin(), bytes.end(), bytes.begin(),
                           [](unsigned char letter) { return (char)tolower(letter); });
        }
        return;
    }
    // assimp takes a binary file whose size is not exact for text, and finds nothing in it.
    size_t count = 0;
    for (size_t at = header - 1; at >= header - 4; at--) {
        count = count << 8U | (unsigned char)bytes[at];
    }
    size_t present = (bytes.size() - header) / triangle;
    if (present != count) {
        throw std::runtime_error("as a binary STL, it promises " + std::to_string(count) +
                                 " triangles and has " + std::to_string(present));
    }
    bytes.resize(header + count * triangle);
}

} // namespace

bool has_text_form(const std::string &format) {
    return format == "obj" || format == "mtl" || format == "ply" || format == "stl";
}

void tidy_text(const std::string &format, std::string &bytes) {
    if (format == "gltf") {
        replace(bytes, R"(\A\xEF\xBB\xBF)", "");
    } else if (format == "obj") {
        tidy_obj(bytes);
    } else if (format == "mtl") {
        tidy_statements(bytes);
    } else if (format == "ply") {
        tidy_ply(bytes);
    } else if (format == "stl") {
        tidy_stl(bytes);
    }
}
