// A qemu plugin that writes out which instructions a program executes between two calls
// of getppid, on the thread that makes them. trace.go reads its file.
#include <stdint.h>
#include <stdio.h>
#include <string.h>

// qemu ships no header for plugins. This is the part of versions 1 and 2 that is used.
typedef uint64_t plugin;
struct tb;
struct insn;
void qemu_plugin_register_vcpu_tb_trans_cb(plugin, void (*)(plugin, struct tb *));
void qemu_plugin_register_vcpu_tb_exec_cb(struct tb *, void (*)(unsigned, void *), int, void *);
void qemu_plugin_register_vcpu_syscall_cb(plugin, void (*)(plugin, unsigned, int64_t));
size_t qemu_plugin_tb_n_insns(const struct tb *);
uint64_t qemu_plugin_tb_vaddr(const struct tb *);

int qemu_plugin_version = 1;

static FILE *out;
static __thread int tracing;

static void executed(unsigned cpu, void *block) {
	if (tracing) fwrite_unlocked(&block, 8, 1, out);
}

// A block is written as its address, with its length in the top 16 bits.
static void translated(plugin id, struct tb *tb) {
	uint64_t block = (uint64_t)qemu_plugin_tb_n_insns(tb) << 48 | qemu_plugin_tb_vaddr(tb);
	qemu_plugin_register_vcpu_tb_exec_cb(tb, executed, 0, (void *)block);
}

static void called(plugin id, unsigned cpu, int64_t number) {
	enum { arm64_getppid = 173 };
	if (number == arm64_getppid && !(tracing ^= 1)) fflush(out);
}

int qemu_plugin_install(plugin id, const void *info, int argc, char **argv) {
	if (argc != 1 || !(out = fopen(strchr(argv[0], '=') + 1, "wb"))) return 1;
	qemu_plugin_register_vcpu_tb_trans_cb(id, translated);
	qemu_plugin_register_vcpu_syscall_cb(id, called);
	return 0;
}
