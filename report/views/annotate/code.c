#include "report/views/annotate/code.h"

#include "common/objects/identity.h"
#include "common/objects/module_layout.h"
#include "common/objects/safe_open.h"
#include "common/symbols/kernel_symbols.h"
#include "format/descriptor.h"

/* Above any real function; a size from a recording can be anything. */
#define CODE_LIMIT_BYTES (64u << 20)

static bool take_code(struct code *code, const struct binary *binary, struct span bytes, uint64_t size, GError **error)
{
	if (!bytes.size)
		return fail(error, "%s has no code at that address", binary->path);
	code->bytes = g_bytes_new_static(bytes.bytes, MIN(bytes.size, size));
	code->machine = binary->machine;
	code->binary = binary;
	return true;
}

static bool is_running_boot(const struct object *kernel)
{
	struct build_id running = build_id_of_running_kernel();
	OWNED(kallsyms) list = build_id_equal(&running, &kernel->build_id) ? kallsyms_read(LIVE_KALLSYMS) : NULL;

	return kallsyms_is_of_boot(list, kernel);
}

static GBytes *read_core(int fd, Elf *core, uint64_t address, size_t size)
{
	g_autofree void *bytes = g_malloc(size);
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(core, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz &&
		    pread(fd, bytes, size, segment.p_offset + (address - segment.p_vaddr)) == (ssize_t)size)
			return g_bytes_new_take(g_steal_pointer(&bytes), size);
	}
	return NULL;
}

static bool load_from_running_kernel(struct code *code, const struct object *kernel, const struct function *function)
{
	AUTO_CLOSE int fd = safe_open(NO_ROOT, "/proc/kcore");
	GElf_Ehdr header;
	Elf *core;

	if (fd < 0 || !is_running_boot(kernel))
		return false;
	elf_version(EV_CURRENT);
	core = elf_begin(fd, ELF_C_READ, NULL);
	if (gelf_getehdr(core, &header)) {
		code->machine = header.e_machine;
		code->vaddr = function->start;
		code->bytes = read_core(fd, core, function->start, MIN(function->size, CODE_LIMIT_BYTES));
	}
	elf_end(core);
	return code->bytes;
}

static bool load_from_kernel(struct code *code, const struct inputs *inputs, const struct object *kernel,
			     const struct function *function, GError **error)
{
	const struct binary *vmlinux = symbolizer_locate_in_vmlinux(
		inputs->symbolizer, (struct location){ kernel, function->start }, &code->vaddr);

	if (vmlinux)
		return take_code(code, vmlinux, binary_bytes_at(vmlinux, code->vaddr), function->size, error);
	return load_from_running_kernel(code, kernel, function) ||
	       fail(error, "give --vmlinux: the kernel's code is not in a readable /proc/kcore of the recorded boot");
}

static bool load_from_jitdump(struct code *code, const struct inputs *inputs, const struct object *object,
			      const struct function *function, GError **error)
{
	struct jit_text text = symbolizer_jit_text(inputs->symbolizer, object, function);

	*code = (struct code){ text.bytes, text.address, text.elf_machine };
	return text.bytes || fail(error, "its code was made at run time, and no jitdump here holds it");
}

bool code_load(struct code *code, const struct inputs *inputs, const struct object *object,
	       const struct function *function, GError **error)
{
	const struct binary *binary;

	*code = (struct code){ .vaddr = function->start };
	if (object->kind == OBJECT_KERNEL)
		return load_from_kernel(code, inputs, object, function, error);
	if (object->kind == OBJECT_JIT)
		return load_from_jitdump(code, inputs, object, function, error);
	binary = finder_binary(inputs->finder, object);
	if (!binary)
		return fail(error, "%s",
			    finder_explain(inputs->finder, object) ?: "its code was made at run time, and is not kept");
	if (object->kind == OBJECT_MODULE)
		return take_code(code, binary, module_bytes_at(binary, object, function->start), function->size, error);
	if (!binary_offset_to_vaddr(binary, function->start, &code->vaddr))
		return take_code(code, binary, (struct span){ 0 }, 0, error);
	return take_code(code, binary, binary_bytes_at(binary, code->vaddr), function->size, error);
}
