/* The commands of rep. Each takes its own name as argv[0] and returns the exit status. */
#pragma once

#pragma weak report_command
#pragma weak script_command
#pragma weak top_command
#pragma weak flame_command
#pragma weak export_command
#pragma weak annotate_command
#pragma weak diff_command
#pragma weak check_command
#pragma weak trace_command
#pragma weak archive_command
#pragma weak repair_command
#pragma weak buildid_list_command
#pragma weak buildid_cache_command
int report_command(int argc, char **argv);
int script_command(int argc, char **argv);
int top_command(int argc, char **argv);
int flame_command(int argc, char **argv);
int export_command(int argc, char **argv);
int annotate_command(int argc, char **argv);
int diff_command(int argc, char **argv);
int check_command(int argc, char **argv);
int trace_command(int argc, char **argv);
int archive_command(int argc, char **argv);
int repair_command(int argc, char **argv);
int buildid_list_command(int argc, char **argv);
int buildid_cache_command(int argc, char **argv);
