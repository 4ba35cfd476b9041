// Spends a number of CPU seconds in deeply inlined library templates. It is also slow to compile, on purpose.
#include <ctime>
#include <deque>
#include <iomanip>
#include <regex>
#include <set>
#include <sstream>
#include <unordered_map>

static std::string make_log(unsigned seed)
{
	std::ostringstream log;
	for (int line = 0; line < 500; line++) {
		seed = seed * 1664525 + 1013904223;
		log << "GET /item/" << seed % 977 << ' ' << std::setprecision(4) << seed / 1e7 << "ms\n";
	}
	return log.str();
}

static size_t count_medians(const std::string &log)
{
	static const std::regex request(R"((GET|PUT) (\S+) ([0-9.]+)ms)");
	std::unordered_map<std::string, std::deque<double>> times;
	for (std::sregex_iterator match(log.begin(), log.end(), request), end; match != end; ++match)
		times[match->str(2)].push_back(std::stod(match->str(3)));

	std::set<std::pair<double, std::string>> medians;
	for (auto &[path, list] : times) {
		std::sort(list.begin(), list.end());
		medians.emplace(list[list.size() / 2], path);
	}
	return medians.size();
}

int main(int, char **argv)
{
	unsigned seed = 1;
	while (std::clock() < std::stod(argv[1]) * CLOCKS_PER_SEC)
		seed += count_medians(make_log(seed));
	return seed == 0;
}
