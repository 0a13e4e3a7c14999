"""The rules that are plain lists: programs, options, variables and secrets.

Patterns stay text until they are used, because compiling them all would slow every hook.
"""


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


SETTINGS = (
    *(".echo", ".mcp.json", ".claude/settings.json", ".claude/settings.local.json"),
    *(".codex/hooks.json", ".codex/config.toml", ".cursor/hooks.json", ".cursor/mcp.json"),
)
"""A change to any of these can switch the guard off."""
SETTING_FILES = (".echo/policy.toml", *SETTINGS[1:])
SCRATCH = ("/tmp", "/var/tmp", "/private/tmp", "/private/var/tmp")
HARMLESS_DEVICES = names("/dev/null /dev/stdout /dev/stderr /dev/tty /dev/fd/1 /dev/fd/2")
SECRET_PATHS = names("""
    ~/.ssh ~/.aws ~/.gnupg ~/.kube ~/.azure ~/.docker ~/.netrc ~/.npmrc ~/.pypirc ~/.pgpass
    ~/.git-credentials ~/.config/gcloud ~/.config/gh ~/.cargo/credentials.toml ~/.vault-token
    ~/.cargo/credentials ~/.gem/credentials ~/.m2/settings.xml ~/.bash_history ~/.zsh_history
    ~/.mozilla ~/.config/google-chrome ~/.password-store ~/.cache/huggingface/token ~/.my.cnf
    ~/.claude/.credentials.json ~/.codex/auth.json
    /etc/shadow /etc/gshadow /etc/sudoers /etc/ssh /etc/ssl/private /run/secrets /var/run/secrets
    /proc/self/environ /proc/1/environ
""")
SECRET_FILE = (
    r"(^|[/:])(\.env(\*|\.(?!example|sample|template|dist|test)[\w.*]+)?|\.netrc|\.git-credentials"
    r"|\.pypirc|id_(rsa|dsa|ecdsa|ed25519))$|(^|/)\.(ssh|aws|gnupg)(/|$)|^/proc/.*/(env[^/]*|mem)$"
    r"|^/dev/(tcp|udp|mem|sd|nvme)"
)
SECRET_VARIABLE = r"[A-Z_\d]*(SECRET\w*|TOKEN|PASSWORD|PASSWD|_KEY(_ID)?|CREDENTIALS)"
DANGEROUS_VARIABLE = (
    r"PATH|HOME|PWD|OLDPWD|IFS|ENV|CDPATH|GLOBIGNORE|SHELL|SHELLOPTS|BASH\w*|PS[0-4]|PROMPT_COMMAND"
    r"|LD_(PRELOAD|AUDIT)|DYLD_INSERT\w*|GIT_(?!AUTHOR|COMMITTER|TERMINAL|MERGE_AUTO|LFS_SKIP)\w+"
    r"|\w*(PAGER|EDITOR|ASKPASS)|VISUAL|BROWSER|LESS(OPEN|CLOSE)|PYTHON(STARTUP|HOME|INSPECT)"
    r"|NODE_OPTIONS|PERL5(OPT|DB)|RUBYOPT|TAR_OPTIONS|ZIPOPT|RIPGREP_CONFIG_PATH|RUSTC_\w*WRAPPER"
    r"|CARGO_\w+_RUNNER|JAVA_TOOL_OPTIONS|(?i:npm_config_(script_shell|prefix|global|registry)"
    r"|(https?|all)_proxy)|DOCKER_HOST|PIP_(\w*INDEX_URL|USER|BREAK\w+)|XDG_CONFIG_HOME|HUSKY"
)
DOUBTFUL_VARIABLES = names("PATH HOME NODE_OPTIONS JAVA_TOOL_OPTIONS RUBYOPT XDG_CONFIG_HOME")
"""Those among them that honest work also sets."""
HARMLESS_VALUE = r"|cat|less|true|:|1|test|dev\w*|prod\w*|(--(max-|no-|exp|ena)\S+ ?)+"
HARMLESS_PATH = (
    r"((\x00|[\w./-]*(venv|node_modules)/\.?bin|(/usr[\w/]*|/home/~/\.(cargo|local))?/bin)(:|$))+"
)
OUTPUT_VARIABLE = r"DESTDIR|PREFIX|GOBIN|TMPDIR|COVERAGE_FILE|\w+_TARGET(_DIR)?"
SOURCE_FILES = r"\*\.(py|[jt]sx?|rs|go|java|c|cc|cpp|h|rb)"
SYSTEM_FOLDERS = names(
    "/bin /sbin /usr/bin /usr/sbin /usr/local/bin /usr/local/go/bin /opt/homebrew/bin"
)

# These open none of their arguments.
INERT = names("""
    echo printf true false : pwd ls dir stat test [ which type whereis whoami id groups uname arch
    sleep seq basename dirname realpath readlink du df free ps pgrep uptime nproc lscpu lsof tr expr
    exit return break continue wait jobs cal yes clear locale getconf tty netstat ulimit set
    lsb_release nvidia-smi hostname date ss top shift umask deactivate hash sync whatis factor
    vmstat lsblk
""")
READERS = names("""
    cat tac head tail less more wc nl cut paste join comm cmp diff diff3 grep egrep fgrep zgrep rg
    ag ack file tree sort column fold fmt rev expand unexpand od hexdump strings jq base64 base32
    md5sum sha1sum sha256sum sha512sum shasum cksum b2sum zcat bzcat xzcat zipinfo nm objdump bc
    readelf ldd size c++filt addr2line cloc tokei bat shuf iconv numfmt tsort pr envsubst fd fdfind
    yq xmllint diffstat colordiff pkg-config man javap uniq xxd
""")
SEARCHERS = names("grep egrep fgrep zgrep rg ag ack")
TOOLS = names("""
    pytest py.test tox nox coverage mypy pyright ruff black isort flake8 pylint pycodestyle bandit
    pyflakes pydocstyle autopep8 yapf autoflake pyupgrade vulture radon codespell pre-commit cython
    sphinx-build sphinx-apidoc mkdocs alembic django-admin flask uvicorn gunicorn virtualenv behave
    pip-compile pip-sync pip-audit pipdeptree lint-imports nosetests jupyter streamlit maturin ty
    tsc eslint prettier jest vitest mocha ava nyc c8 webpack vite rollup esbuild babel next nuxt ng
    playwright cypress biome stylelint turbo nx tailwindcss postcss prisma markdownlint storybook
    rustc rustfmt rustdoc wasm-pack gofmt goimports golangci-lint staticcheck govulncheck gotestsum
    java javac jar javadoc mvn mvnw gradle gradlew ant kotlinc sbt scalac dotnet swift mix zig
    gcc g++ cc c++ clang clang++ clang-format clang-tidy cppcheck gcov lcov ar ld as strip ranlib
    make gmake cmake ctest ninja meson bazel autoconf automake autoreconf just gfortran protoc buf
    rake rspec rubocop rails standardrb phpunit phpstan shellcheck shfmt yamllint hadolint bats
    sphinx-quickstart sphinx-autogen pyreverse basedpyright pyrefly oxlint knip
    vue-tsc svelte-check astro tsup gofumpt swiftlint ktlint msgmerge xgettext jekyll
    actionlint doxygen ctags pandoc dot msgfmt dos2unix unix2dos flutter dart cabal stack mockgen
""")
# Tools with a closed list of subcommands.
_NODE = """test t run run-script install i ci add remove rm uninstall update up upgrade ls list
    outdated audit view info why explain init pack build lint start dev format typecheck check
    dedupe prune rebuild version help show workspace workspaces coverage tsc jest eslint vitest"""
_PIP = "install uninstall list show freeze check download wheel index inspect debug compile sync"
_PROJECT = """install add remove lock sync update show check build init new env list export tree
    test fmt graph version venv format"""
SUBCOMMANDS = {
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), names(_NODE)),
    **dict.fromkeys(("uv", "poetry", "pdm", "pipenv", "hatch"), names(_PROJECT + " python")),
    "pip": names(_PIP),
    "cargo": names("""build b check c test t run r bench clippy fmt doc tree add remove update
        clean metadata new init fetch fix nextest audit deny expand llvm-cov tarpaulin package
        generate-lockfile vendor search outdated insta version"""),
    "go": names("build test run vet fmt mod get list doc env generate version tool work clean"),
    "bundle": names("install update list show check outdated add remove lock info audit"),
    "composer": names("install update require remove test show validate dump-autoload run"),
    "gem": names("list build info search env which contents"),
    "deno": names("test lint fmt check task run"),
    "conda": names("list info search activate deactivate"),
    "rustup": names("show which"),
    "twine": names("check"),
    "terraform": names("fmt validate plan init show version"),
    "helm": names("lint template version"),
}
RUNNERS = names("""uv:run poetry:run pdm:run pipenv:run hatch:run conda:run bundle:exec npm:exec
    pnpm:exec pnpm:dlx yarn:exec yarn:dlx""")
PACKAGE_VALUE_OPTIONS = names("""--only-group --with-requirements
    --prefix -C --dir --cwd --filter -F --workspace -w --directory
    --project --with --python -p --extra --group --package -n --name --from --env-file""")
DOCKER = names("""ps images logs inspect version info build history top stats port diff config ls
    list df search pull""")
DOCKER_GROUPS = names("compose image container volume network buildx system context")
DOCKER_VALUE_OPTIONS = names("-f --file -p --project-name --profile --env-file")
DOCKER_REFUSED = (
    r"(prune|rmi?|push|kill|login)( |$)|down.* (-v|--volumes|--rmi)\b"
    r"|.*(--privileged|--cap-add|--pid[= ]host|docker\.sock|[ =]/:/|(src|source)=/,)"
)
GITHUB = (
    r"(pr|issue|run|repo|release|workflow|label) (view|list|diff|status|checks|watch)"
    r"|search \w+|auth status|status"
)
GITHUB_REFUSED = (
    r"pr merge|\S+ delete|release (create|upload|edit)|gist (create|edit)|repo (archive|edit)"
    r"|secret (set|remove)|(ssh|gpg)-key add|auth (token|status.* (-t|--show-token))"
    r"|api .*(-X ?|--method[ =])(?i:delete)"
)
PUBLISHING = (
    r"(?i)([\w.:-]*[:-])?((un)?publish\w*|deploy\w*|upload\w*|push|release(:\w+)?|flush|db:drop"
    r"|db:reset|reset|dropdb|register)([:-][\w:-]+)?"
)
SERVING_MODULES = names("""http.server SimpleHTTPServer smtplib smtpd ftplib telnetlib pyftpdlib
    uploadserver keyring""")
OPEN_MODULES = names("""timeit code pty asyncio webbrowser zipfile tarfile runpy pdb antigravity
    IPython pickle sqlite3 urllib.request base64 gzip idlelib awscli""")
FORMATTERS = names(
    "black isort ruff autopep8 yapf pyupgrade rustfmt gofmt goimports dos2unix strip"
)
OUTPUT_FOLDERS = names("""--outDir --out-dir --outdir --output-dir --output-path --output
    --target-dir --dist-dir --distpath --build-dir --site-dir --destination""")
OUTPUT_OPTIONS = OUTPUT_FOLDERS | names("-o --target --prefix --junitxml --junit-xml --outfile")
CLEARING = (
    r"--(cle(a|ar)?|clean[\w-]*|output-clean|empty-?[oO]ut-?[dD]ir|delete-dir-on-start)|clean"
)
"""With one of these, a tool empties its output folder."""
CLEARED_BY = {
    "mkdocs": "-d --site-dir",
    "jekyll": "-d --destination",
    "storybook": "-o --output-dir",
}
"""The options whose folder these tools empty without being told to."""
CACHE = (
    r"/(__pycache__|\.(pytest|mypy|ruff)_cache|\.hypothesis|\.DS_Store)(/|$)|\.(py[co]|orig|rej)$"
)

# Options that take a value, and how many operands come before the wrapped command.
WRAPPERS = {
    "env": (names("-u --unset"), 0),
    "timeout": (names("-s -k --signal --kill-after"), 1),
    "gtimeout": (names("-s -k --signal --kill-after"), 1),
    "time": (names("-f --format"), 0),
    "nice": (names("-n"), 0),
    "stdbuf": (names("-i -o -e"), 0),
    "xargs": (names("-n -P -I -L -d -s -E -a"), 0),
    **dict.fromkeys(
        ("nohup", "command", "exec", "setsid", "valgrind", "xvfb-run", "cross-env"), (names(""), 0)
    ),
    **dict.fromkeys(("npx", "bunx", "uvx"), (PACKAGE_VALUE_OPTIONS, 0)),
}
SHELLS = names("sh bash zsh dash ksh source .")
# The options that carry inline code, and those that take a value.
INTERPRETERS = {
    "python": (r"-[a-zA-VY-Z]*[ci].*", names("-W -X")),
    **dict.fromkeys(
        ("node", "tsx", "ts-node"),
        (r"-[epi].*|--(eval|print).*|.*data:.*", names("-r --require --import --loader")),
    ),
    "ruby": (r"-[a-z]*[ei].*", names("-I -r")),
    "perl": (r"-(?!I)\w*[eEiMm].*", names("-I")),
    "php": (r"-[rRBEaS].*", names("-d")),
    **dict.fromkeys(("Rscript", "lua"), (r"-e.*", names(""))),
}
# Options with which a harmless program runs another, or changes the machine.
FORBIDDEN_OPTIONS = {
    "rg": r"--(pre|hostname-bin)(=.*)?",
    "sort": r"--co.*",
    "printf": r"-v.*",
    "date": r"-u?s.*|--s.*|\d{8,}.*",
    "hostname": r"[^-].*|-[Fb].*",
    "ss": r"-\w*[KD].*|--kill",
    "hash": r"-p.*",
    "nvidia-smi": r"-(r|pm|pl|mig|e|c|ac|lgc)|--gpu-reset",
    "man": r"-[PH].*|--(pager|html).*",
    "less": r"\+.*[!|].*|-[oO].*|--log.*",
    "split": r"--f.*",
    "install": r"--strip-p.*",
    "env": r"-[iv0]*[SC].*|--(s|c).*",
    "time": r"-a?o.*|--o.*",
    "valgrind": r"--\w+-file=/(?!tmp/).*",
    "tar": r"--(to-c|recursive-u|checkpoint-a|use-|rsh|rmt|info-s|new-v|abs|remove).*"
    r"|-[a-zA-Z]*[IPF]\w*|.*@.*:.*",
    "zip": r"-TT.*|--unzip-c.*|-[a-z]*m[a-z]*|--move",
    "unzip": r"-:",
    "rsync": r"-[a-z]*e.*|--(rsh|rsync-path|remove|log-file|daemon).*|[^-][^/]*:.*",
    "chmod": r"[ugoa]*[+=]\w*s\w*|0?[2-7][0-7]{3}",
    "go": r"--?(exec|toolexec|vettool)(=.*)?|-modcache",
    "cmake": r"-E|--install",
    "cargo": r"--config.*",
    "java": r"-XX:On.*",
    "mvn": r"exec:exec|-Dexec\.executable.*",
    "pip": r"--(user|break-system-packages|system|trusted-host.*)",
    "uv": r"--(system|break-system-packages)",
    "docker": r"--push|--(secret|ssh|host)(=.*)?|-H|.*(type=registry|push=true|dest=).*",
    **dict.fromkeys(("ag", "ack", "bat"), r"--pager.*"),
    **dict.fromkeys(("fd", "fdfind"), r"-[a-zA-Z]*[xX].*|--exec.*"),
    **dict.fromkeys(("gcc", "g++", "cc", "clang"), r"-wrapper|-fplugin.*"),
    **dict.fromkeys(("make", "gmake"), r"--eval.*|-E.*|SHELL=.*|.*\$\(shell.*|-f?-|-|/dev/stdin"),
    **dict.fromkeys(
        ("npm", "pnpm", "yarn", "bun", "npx"),
        r"-g|--global|--location.*|--call.*|--script-shell.*|--eval|--shell-mode",
    ),
}
CONSOLES = {"rails": names("runner r console dbconsole"), "django-admin": names("shell dbshell")}
OUTPUT_READERS = names("sort shuf iconv tree base64 xmllint")
"""Readers that write the file named by -o or --output."""
ADVICE = {
    names("sudo su doas pkexec chroot chown chgrp mount umount nsenter setcap"): "needs privilege. "
    "Ask the operator.",
    names("pkill killall killall5"): "can end others' processes. Use `timeout`, or `kill %1`.",
    names("ssh scp sftp nc ncat netcat socat ftp telnet sendmail mail rclone ngrok"): "can send "
    "data out. Keep the work local.",
    names("""shred srm wipe mkfs mke2fs mkswap wipefs fdisk sfdisk sgdisk parted blkdiscard reboot
        shutdown halt poweroff init iptables ip6tables nft ufw useradd userdel usermod passwd
        chpasswd visudo swapoff insmod rmmod modprobe chattr dropdb dropuser bfg"""): "can wreck "
    "data or the machine. Leave it to the operator.",
}
_WIPES = (
    r"(?is).*\b(drop\s+(database|table|schema)|truncate|delete\s+from|dropDatabase|flush(all|db))"
)
DESTRUCTIVE = {
    **dict.fromkeys(names("psql mysql mariadb sqlite3 duckdb mongo mongosh redis-cli"), _WIPES),
    **dict.fromkeys(
        names("""kubectl oc helm terraform tofu pulumi cdk aws gcloud gsutil az heroku fly flyctl
            vercel netlify firebase wrangler serverless"""),
        r"(.* )?(-?destroy|\w+:destroy|(delete|terminate)[\w-]*|uninstall|drain|rm|rb|remove|deploy"
        r"|--prod|-auto-approve|secrets?|get-secret-value|print-access-token|s3 (cp|sync|mv))( |$)",
    ),
    **dict.fromkeys(
        names("apt apt-get dnf yum apk brew dpkg snap"),
        r"(.* )?(purge|remove|autoremove|erase|del|uninstall|--purge|--remove)( |$)",
    ),
    **dict.fromkeys(
        ("systemctl", "service", "launchctl"),
        r"(.* )?(stop|restart|disable|mask|kill|unload|reboot|poweroff|halt)( |$)",
    ),
    **dict.fromkeys(("pip", "npm", "pnpm", "yarn"), r"config (set|unset|delete|edit) |token"),
    "crontab": r"(?!-l$)",
    "diskutil": r"(?i)(secure)?erase|partition|zero",
    "security": r"(find|dump|delete|export)",
    "go": r"env.* -w",
    "kill": r"(.+ -\d+|(.* )?[01]|-1)( |$)",
}
"""Arguments with which these programs destroy, show secrets or change the machine."""
