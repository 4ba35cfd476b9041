/* Methods, overloads, templates and an anonymous namespace. Each is called once. */
#define KEPT __attribute__((noinline, used))
#define USE(value) __asm__ volatile("" : : "r"(value) : "memory")

namespace geometry
{
struct Shape {
	int sides = 4;
};

struct Square : Shape {
	long width = 6;
	KEPT long area(int factor) const
	{
		USE(this);
		return width * width * factor;
	}
};

struct Circle {
	KEPT long area(int factor) const
	{
		USE(this);
		return 3L * factor;
	}
};

template <typename Number> KEPT Number twice(Number value)
{
	USE(value);
	return value + value;
}

namespace
{
inline __attribute__((always_inline)) void touch(const Square &square)
{
	USE(&square);
}
} // namespace
} // namespace geometry

int main(int argc, char **)
{
	geometry::Square square;

	USE(square.area(argc + 1));
	USE(geometry::Circle().area(argc + 2));
	USE(geometry::twice<int>(argc + 3));
	USE(geometry::twice<unsigned>(argc + 4));
	geometry::touch(square);
	return 0;
}
