/* The commands of rep. Each takes its own name as argv[0] and returns the exit status. */
#pragma once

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
