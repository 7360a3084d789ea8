/* Stands in for `sh -c "git-upload-pack 'PATH'"`, by which git reaches a local remote. It runs nothing else. */
#include <process.h>
#include <stdio.h>
#include <string.h>

int main(int count, char **words) {
    if (count < 3 || strncmp(words[2], "git-", 4) != 0) {
        fputs("sh: there is no shell under wine\n", stderr);
        return 127;
    }
    for (char *at = words[2]; *at; at++) {
        if (*at == '\'') *at = '"';
    }
    return (int)_spawnlp(_P_WAIT, "git", "git", words[2] + 4, NULL);
}
