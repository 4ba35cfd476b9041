// Spins in a leaf that has no frame, called through a function that is inlined.
package main

import "time"

var sink uint64

//go:noinline
func leaf(seed uint64) uint64 {
	for i := 0; i < 100000; i++ {
		seed = seed*6364136223846793005 + 1
	}
	return seed
}

func inlined(seed uint64) uint64 {
	return leaf(seed) + 1
}

//go:noinline
func outer() {
	sink = inlined(sink)
}

func main() {
	for start, rounds := time.Now(), 0; rounds < 1000 || time.Since(start) < 150*time.Millisecond; rounds++ {
		outer()
	}
}
