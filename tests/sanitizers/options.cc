// The sanitizers' options. They are linked in because tests start programs with an empty
// environment. Findings go to files, since no test reads all that those programs print.

extern "C" {
const char* AddressOptions() asm("__asan_default_options");
const char* UndefinedOptions() asm("__ubsan_default_options");
const char* ThreadOptions() asm("__tsan_default_options");
}

#ifndef SECATEUR_FINDINGS
#define SECATEUR_FINDINGS "finding"
#endif

const char* AddressOptions() { return "log_path=" SECATEUR_FINDINGS; }

const char* UndefinedOptions() { return "print_stacktrace=1 log_path=" SECATEUR_FINDINGS; }

const char* ThreadOptions() {
  return "ignore_noninstrumented_modules=1 log_path=" SECATEUR_FINDINGS;
}
