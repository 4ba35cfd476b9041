/* A second static function called twin, with no unique name in its section. */
void call_other_twin(void);

static __attribute__((__noinline__, section(".text.twin"))) void twin(int id)
{
	__asm__ volatile("" : : "r"(id));
}

void call_other_twin(void)
{
	void (*volatile call)(int) = twin;

	call(2);
}
