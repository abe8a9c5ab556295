#include "base/settings.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/cpus.h"
#include "base/host/names.h"

#define MAX_THREADS 1024
#define FIELD(name) offsetof(struct settings, name)

const struct setting settings_table[] = {
    {"device", "SOFTWARP_DEVICE", "NAME|FILE", SETTING_TEXT, FIELD(device), 0, NULL,
     "the GPU to simulate: one that 'softwarp devices' lists, or a profile (default: h100 if the code fits "
     "it)"},
    {"set", "SOFTWARP_SET", "KEY=VALUE", SETTING_LIST, FIELD(set), 0, NULL,
     "change one value of that GPU's profile; may be repeated"},
    {"gpus", "SOFTWARP_GPUS", "N", SETTING_COUNT, FIELD(gpus), SETTINGS_MAX_GPUS, "1",
     "how many such GPUs there are"},
    {"threads", "SOFTWARP_THREADS", "N", SETTING_COUNT, FIELD(threads), MAX_THREADS, NULL,
     "worker threads (default: one for each CPU that the program may use)"},
    {"cache-dir", "SOFTWARP_CACHE_DIR", "DIR", SETTING_TEXT, FIELD(cache_dir), 0, NULL,
     "where compiled kernels are kept (default: ~/.cache/softwarp)"},
    {"cache-size", "SOFTWARP_CACHE_SIZE", "SIZE", SETTING_BYTES, FIELD(cache_bytes), UINT64_MAX, "1G",
     "the bound on that folder; 0 switches the cache off"},
    {"ptx-dir", "SOFTWARP_PTX_DIR", "DIR", SETTING_TEXT, FIELD(ptx_dir), 0, NULL,
     "where the PTX of cubins built under softwarp is kept (default: ~/.local/share/softwarp/ptx)"},
    {"toolkit", "SOFTWARP_TOOLKIT", "DIR", SETTING_TEXT, FIELD(toolkit), 0, NULL,
     "the CUDA toolkit that built a stripped program (default: those that are installed)"},
    {"deadlock-seconds", "SOFTWARP_DEADLOCK_SECONDS", "N", SETTING_COUNT, FIELD(deadlock_seconds), UINT32_MAX,
     "10", "how long kernels may spin in vain before that is an error"},
    {"shuffle", "SOFTWARP_SHUFFLE", "SEED", SETTING_SEED, FIELD(shuffle), UINT32_MAX, NULL,
     "run streams, blocks and warps in another legal order, on one worker, and poison fresh memory"},
    {"sums", "SOFTWARP_SUMS", "fast|exact", SETTING_CHOICE, FIELD(sums), 0, "fast",
     "whether wgmma's sums in f32 may differ from an H100's in their last bits"},
    {"host-time", "SOFTWARP_HOST_TIME", "on|off", SETTING_CHOICE, FIELD(host_time), 0, "on",
     "whether events and profiles include the measured time of the program's own host code"},
    {"debug", "SOFTWARP_DEBUG", "WORDS", SETTING_TEXT, FIELD(debug), 0, NULL,
     "for hunting a fault in softwarp's compiler: no-analysis, " HOST_NO_WIDE_WORD
     ", other-gathers, solo, interpret, optimise, take-over, small-parts, measure-anew"},
    {0},
};

static struct settings current;
static struct failure first_failure;

/* Returns what follows the digits, or NULL if there are none or too many. */
static const char *parse_digits(const char *text, uint64_t *number) {
    if (!isdigit((unsigned char)*text)) return NULL;
    char *end;
    errno = 0;
    *number = strtoull(text, &end, 10);
    return errno ? NULL : end;
}

static bool parse_bytes(const char *text, uint64_t *bytes) {
    static const char units[] = "KMG";
    const char *rest = parse_digits(text, bytes);
    if (!rest) return false;
    if (!*rest) return true;
    const char *unit = strchr(units, toupper((unsigned char)*rest));
    return unit && !rest[1] && !__builtin_mul_overflow(*bytes, UINT64_C(1024) << 10 * (unit - units), bytes);
}

static bool parse_choice(const char *text, const char *words, uint64_t *number) {
    for (*number = 0;; ++*number) {
        size_t length = strcspn(words, "|");
        if (strlen(text) == length && !strncmp(text, words, length)) return true;
        if (!words[length]) return false;
        words += length + 1;
    }
}

bool settings_parse(const struct setting *setting, const char *name, const char *text,
                    struct settings *settings, struct failure *failure) {
    char *field = (char *)settings + setting->offset;
    uint64_t number = 0;
    if (setting->kind == SETTING_TEXT || setting->kind == SETTING_LIST) {
        if (!*text) return failure_set(failure, STATUS_INITIALIZATION, "%s must not be empty", name);
        *(const char **)field = text;
        return true;
    }
    if (setting->kind == SETTING_COUNT || setting->kind == SETTING_SEED) {
        unsigned least = setting->kind == SETTING_COUNT;
        const char *rest = parse_digits(text, &number);
        if (!rest || *rest || number < least || number > setting->maximum)
            return failure_set(failure, STATUS_INITIALIZATION,
                               "%s must be a whole number from %u to %" PRIu64 ", not '%s'", name, least,
                               setting->maximum, text);
    } else if (setting->kind == SETTING_CHOICE) {
        if (!parse_choice(text, setting->placeholder, &number))
            return failure_set(failure, STATUS_INITIALIZATION, "%s must be one of %s, not '%s'", name,
                               setting->placeholder, text);
    } else if (!parse_bytes(text, &number)) {
        return failure_set(failure, STATUS_INITIALIZATION,
                           "%s must be a number of bytes with an optional K, M or G, such as 512M, not '%s'",
                           name, text);
    }
    *(uint64_t *)field = number;
    return true;
}

/* Follows the XDG Base Directory Specification, which ignores relative paths. */
static const char *default_folder(char path[PATH_MAX], const char *variable, const char *in_home,
                                  const char *name) {
    const char *base = getenv(variable), *home = getenv("HOME");
    int length = INT_MAX;
    if (base && base[0] == '/')
        length = snprintf(path, PATH_MAX, "%s/%s", base, name);
    else if (home && home[0] == '/')
        length = snprintf(path, PATH_MAX, "%s/%s/%s", home, in_home, name);
    return length < PATH_MAX ? path : NULL;
}

static void read_environment(void) {
    static char cache_dir[PATH_MAX], ptx_dir[PATH_MAX];
    int saved_errno = errno;
    current.shuffle = SETTINGS_NO_SEED;
    current.cache_dir = default_folder(cache_dir, "XDG_CACHE_HOME", ".cache", "softwarp");
    current.ptx_dir = default_folder(ptx_dir, "XDG_DATA_HOME", ".local/share", "softwarp/ptx");
    for (const struct setting *setting = settings_table; setting->flag; setting++) {
        struct failure failure;
        if (setting->fallback)
            settings_parse(setting, setting->variable, setting->fallback, &current, &failure);
        const char *text = getenv(setting->variable);
        if (!text || !*text) continue;
        /* Text is kept as it is: glibc never frees a variable's value, even once it is changed. */
        if (!settings_parse(setting, setting->variable, text, &current, &failure) && !first_failure.status)
            first_failure = failure;
    }
    if (!current.threads) current.threads = current.shuffle == SETTINGS_NO_SEED ? cpus_usable() : 1;
    if (current.threads > MAX_THREADS) current.threads = MAX_THREADS;
    errno = saved_errno;
}

const struct settings *settings_get(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_environment);
    return &current;
}

bool settings_name_the_gpu(void) {
    const struct settings *settings = settings_get();
    return settings->device || (settings->set && strcasestr(settings->set, "compute_capability_"));
}

bool settings_debug_has(const char *word) {
    const char *words = settings_get()->debug;
    return words && strstr(words, word);
}

bool settings_check(struct failure *failure) {
    settings_get();
    if (first_failure.status) *failure = first_failure;
    return !first_failure.status;
}
