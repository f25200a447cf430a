// The file that holds a saved ledger's frame names: JSON, with a version.
//
//   {"version": 1,
//    "native": [[identity, offset, module, [[function, file, line, source], ...]], ...],
//    "python": [[file, line, source], ...]}

#include "symbolize/names.hpp"

#include <nlohmann/json.hpp>

#include "os/files.hpp"
#include "text/error.hpp"

namespace cuguard::symbolize {
namespace {

using nlohmann::json;

constexpr int kVersion = 1;

}  // namespace

Names Names::load(const std::string& path) {
  const std::string text = read_required_file(path);
  Names names;
  try {
    const json document = json::parse(text);
    if (document.at("version").get<int>() > kVersion) {
      throw Error("{} is from a newer version of cuguard; upgrade cuguard to read it", path);
    }
    for (const json& entry : document.at("native")) {
      const auto offset = entry.at(1).get<std::uint64_t>();
      std::vector<Frame>& frames = names.native[{entry.at(0), offset}];
      for (const json& frame : entry.at(3)) {
        const auto line = frame.at(2).get<std::uint32_t>();
        frames.push_back(
            {frame.at(0), frame.at(1), line, entry.at(2), line == 0 ? offset : 0, frame.at(3)});
      }
    }
    for (const json& entry : document.at("python")) {
      names.sources[{entry.at(0), entry.at(1)}] = entry.at(2);
    }
  } catch (const json::exception&) {
    throw Error("{} is cut short or damaged; remove it to name the frames from the binaries", path);
  }
  return names;
}

void Names::save(const std::string& path) const {
  json document{{"version", kVersion}, {"native", json::array()}, {"python", json::array()}};
  for (const auto& [place, frames] : native) {
    json list = json::array();
    for (const Frame& frame : frames) {
      list.push_back(json::array({frame.function, frame.file, frame.line, frame.source}));
    }
    document["native"].push_back(
        json::array({place.first, place.second, frames.at(0).module, std::move(list)}));
  }
  for (const auto& [place, source] : sources) {
    document["python"].push_back(json::array({place.first, place.second, source}));
  }
  write_private_file(path, document.dump(-1, ' ', false, json::error_handler_t::replace));
}

}  // namespace cuguard::symbolize
