/* The commands of rec. Each takes its own name as argv[0] and returns the exit status. */
#pragma once

int worker_command(void); /* rec runs itself as a worker that parses mapped files */
int record_command(int argc, char **argv);
int stat_command(int argc, char **argv);
int list_command(int argc, char **argv);
int probe_command(int argc, char **argv);
int live_trace_command(int argc, char **argv);
