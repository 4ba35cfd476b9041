/** Spends its time in hotLoop. With an argument, it then waits for the end of its input. */
public class Hot {
	static long hotLoop(long seed) {
		for (int i = 0; i < 100000; i++)
			seed = seed * 6364136223846793005L + (seed >>> 7);
		return seed;
	}

	public static void main(String[] arguments) throws java.io.IOException {
		long total = 1;
		for (int i = 0; i < 3000; i++)
			total = hotLoop(total);
		System.out.println(total);
		if (arguments.length > 0)
			System.in.read();
	}
}
