// Spins in C code, which runs on another stack than the goroutine that called it.
package main

/*
__attribute__((noinline)) void c_leaf(void) { for (volatile int i = 0; i < 100000; i++); }
void c_outer(void) { c_leaf(); __asm__ volatile(""); }
*/
import "C"

//go:noinline
func callsC() {
	C.c_outer()
}

func main() {
	for i := 0; i < 1500; i++ {
		callsC()
	}
}
