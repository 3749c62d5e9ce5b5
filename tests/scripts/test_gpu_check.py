"""scripts/gpu-check and the check that it packs. The GPU is the fiber executor's, and NVIDIA's tools are stubs."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
GPSR_SIMT = os.environ.get("GPSR_SIMT", str(ROOT / "build/release/bin/gpsr-simt"))
GPSR_BENCH_SIMT = os.environ.get("GPSR_BENCH_SIMT", str(ROOT / "build/release/bin/gpsr-bench-simt"))
PATIENCE = 600  # Seconds, for what takes a moment on an idle machine.

COMMANDS = (
    "awk bash cat cut date diff dirname grep head ldd mkdir mktemp nproc readlink rm sed sh sleep timeout uname wc"
)
PASSING_TEST = "echo '[       OK ] a'"
SANITIZERS = ["memcheck", "racecheck", "initcheck", "synccheck"]
# A tool notes its arguments, and finds its program after them.
TOOL = 'echo "$@" >> calls; while [ "$1" != sh ]; do [ "$1" != --log-file ] || log=$2; shift; done'

NCU_CSV = """\
==PROF== Connected to process 7
"ID","Process ID","Kernel Name","Block Size","Grid Size","Metric Name","Metric Unit","Metric Value"
"0","7","void for_each_kernel<ListChild>(int, T1)","(64, 1, 1)","(1, 1, 1)","gpu__time_duration.sum","ns","9,000"
"1","7","void for_each_kernel<Earlier>(int, T1)","(64, 1, 1)","(2, 1, 1)","gpu__time_duration.sum","ns","9,000"
"2","7","void gpsr::for_each_kernel<gpsr::ListChild>(int, T1)","(64, 1, 1)","(4, 1, 1)","","ns","2500"
"3","7","void gpsr::<unnamed>::fit<Job<(int)40, Of<float>>>(T1)","(128, 1, 1)","(528, 1, 1)","","ns","1,200,000"
"""


class Node:
    """A folder with an unpacked check, whose PATH has no real tool of NVIDIA's."""

    def __init__(self, folder):
        self.folder = folder
        (folder / "tools").mkdir(exist_ok=True)
        for name in COMMANDS.split():
            (folder / "tools" / name).symlink_to(shutil.which(name))

    def start(self, *arguments):
        environment = {"PATH": f"{self.folder}/tools", "CUDA_HOME": str(self.folder)}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(["gpsr-gpu-check/check", *arguments], cwd=self.folder, env=environment, **pipes)

    def check(self, *arguments, status=0):
        """The verdict of each stage in the report."""
        process = self.start(*arguments)
        self.output = process.communicate(timeout=PATIENCE)[0]
        assert process.returncode == status, self.output + self.report
        return self.verdicts

    @property
    def report(self):
        return "".join(path.read_text() for path in self.folder.glob("*.txt"))

    @property
    def verdicts(self):
        return dict(re.findall(r"^## (\w+): (.*), after \d+ s$", self.report, re.MULTILINE))

    @property
    def calls(self):
        return (self.folder / "calls").read_text().splitlines()


@pytest.fixture
def node(tmp_path, stub):
    stub("gpsr-gpu-check/bin/test-device", PASSING_TEST)
    pack = tmp_path / "gpsr-gpu-check"
    (pack / "bin/gpsr").symlink_to(GPSR_SIMT)
    (pack / "bin/gpsr-bench").symlink_to(GPSR_BENCH_SIMT)
    (pack / "configs").symlink_to(ROOT / "configs")
    (pack / "build.txt").write_text("source: abc\n")
    shutil.copyfile(ROOT / "scripts/lib/check_on_node.sh", pack / "check")
    (pack / "check").chmod(0o755)
    stub("tools/nvidia-smi", "echo 'Some GPU, 580.1, 80 MiB'")
    return Node(tmp_path)


@pytest.fixture
def program(stub):
    """Replaces one of the pack's programs."""
    return lambda name, body: stub(f"gpsr-gpu-check/bin/{name}", body)


def test_the_searches_pass_on_the_executor(node):
    stages = ["devices", "example", "resume"]
    assert node.check("--smoke", *stages) == dict.fromkeys(stages, "passed")
    for fact in ("source: abc", "Some GPU", "at tiny sizes", "No stage failed"):
        assert fact in node.report


def test_a_comparisons_table_stands_in_the_report_as_markdown_apart_from_its_log(node):
    assert node.check("--smoke", "laws") == {"laws": "passed"}
    assert re.search(r"\n\n\| Device .*\n\| --- .*\n\| GPU .*\n\| CPU .*\n\n```text\nLivermore2.*\n```\n", node.report)


def test_every_stage_runs_though_others_fail(node, program):
    program("gpsr", "echo 'error: no luck' >&2; exit 3")
    program("gpsr-bench", 'echo "$@" >> calls')
    missing = {"ncu": "not run: there is no ncu"} | dict.fromkeys(SANITIZERS, "not run: there is no compute-sanitizer")
    failed = dict.fromkeys(["devices", "example", "resume"], "FAILED: exit status 3")
    passed = dict.fromkeys(["tests", "stages", "solver", "laws", "table", "benchmarks"], "passed")
    assert node.check(status=1) == missing | failed | passed
    assert node.report.count("error: no luck") == 3
    assert "Stages that failed: 3" in node.report
    assert [call.split()[1] for call in node.calls[:4]] == ["stages", "solver", "laws", "table"]
    assert node.calls[4] == "all --device cuda --quick"


def test_stages_that_run_one_at_a_time_add_to_one_report(node):
    node.check("tests", "mine.txt")
    assert list(node.check("mine.txt", "devices")) == ["tests", "devices"]
    assert not (node.folder / "gpsr-gpu-report.txt").exists()


@pytest.mark.parametrize("word", ["lawz", "--quick", "stages solver"])
def test_a_mistyped_stage_runs_nothing(node, word):
    assert node.check(word, status=2) == {}
    assert f'"{word}" is no stage' in node.output


def test_a_signal_ends_the_stage_under_way_and_the_report_keeps_all_so_far(node, program):
    os.mkfifo(node.folder / "started")
    program("gpsr-bench", "echo '| a row |'; echo $$ > started; exec sleep 1000")
    process = node.start("tests", "solver", "devices")
    bench = int((node.folder / "started").read_text())
    assert node.verdicts == {"tests": "passed"}
    process.send_signal(signal.SIGTERM)
    process.communicate(timeout=PATIENCE)
    assert process.returncode == 143
    assert node.verdicts == {"tests": "passed", "solver": "FAILED: interrupted"}
    assert "| a row |" in node.report
    assert not Path(f"/proc/{bench}").exists()


def test_a_node_without_a_gpu_fails(node, program):
    program("gpsr", "echo 'cuda    none: no NVIDIA driver is loaded'")
    assert node.check("devices", status=1) == {"devices": "FAILED: there is no GPU"}


@pytest.mark.parametrize(
    ("tests", "complaint"),
    [
        (f"{PASSING_TEST}; echo '[  SKIPPED ] b'", "tests were skipped"),
        ("true", "no test ran"),
        (f"{PASSING_TEST}; exit 1", "exit status 1"),
    ],
)
def test_the_tests_pass_only_when_they_ran_clean(node, program, tests, complaint):
    program("test-device", tests)
    assert node.check("tests", status=1) == {"tests": f"FAILED: {complaint}"}


@pytest.mark.parametrize(
    ("table", "is_law"),
    [
        ("* period = sqrt(39.4784176*length)/sqrt(gravity)", True),
        ("* period = 2.1", False),
        ("* period = 6.1*sqrt(length/gravity)", False),
        ("* period = 6.2832*sqrt(length/gravity) + 0.01*mass", False),
        ("", False),
    ],
)
def test_the_example_passes_only_with_its_law_in_some_form(node, program, table, is_law):
    program("gpsr", f"echo '{table}'")
    verdicts = node.check("example", status=0 if is_law else 1)
    assert verdicts == {"example": "passed" if is_law else "FAILED: the law was not found"}


@pytest.mark.parametrize(
    ("fault", "complaint"),
    [
        ('rm "$out/checkpoint.bin"', "the run started afresh"),
        ('sed -i "2s/$/1/" "$out/history.csv"', "the resumed run differs from an unbroken one"),
    ],
)
def test_a_resume_that_does_not_go_on_as_an_unbroken_run_fails(node, program, fault, complaint):
    spoil = f'for word; do [ "$word" != --resume ] || {fault}; out=$word; done'
    quickly = '[ "$1" != run ] || set -- "$@" --set device=cpu --set threads=1 --set checkpoint.seconds=0.01'
    program("gpsr", f'{spoil}; {quickly}; exec "{GPSR_SIMT}" "$@"')
    assert node.check("--smoke", "resume", status=1) == {"resume": f"FAILED: {complaint}"}


def test_ncu_lists_the_launches_of_the_last_generation(node, stub):
    (node.folder / "launches").write_text(NCU_CSV)
    stub("tools/ncu", f'{TOOL}; cat launches > "$log"; exec "$@"')
    assert node.check("--smoke", "ncu") == {"ncu": "passed"}
    assert re.findall(r"^\| (?:`|All).*", node.report, re.MULTILINE) == [
        "| `for_each_kernel<ListChild>` | (4, 1, 1) | (64, 1, 1) | 2.5 |",
        "| `fit<Job<40, Of<float>>>` | (528, 1, 1) | (128, 1, 1) | 1200.0 |",
        "| All | | | 1202.5 |",
    ]
    assert "--clock-control none" in node.calls[0]


@pytest.mark.parametrize(
    ("line", "status", "verdict"),
    [
        ("==ERROR== ERR_NVGPUCTRPERM - no permission", 1, "not run: ncu may not read this GPU's counters"),
        ("==ERROR== LaunchFailed", 9, "FAILED: exit status 9"),
        ("==WARNING== No kernels were profiled.", 0, "FAILED: ncu listed no generation"),
    ],
)
def test_the_report_says_why_ncu_listed_nothing(node, stub, line, status, verdict):
    stub("tools/ncu", f"{TOOL}; echo '{line}' > \"$log\"; exit {status}")
    assert node.check("ncu", status=int("FAILED" in verdict)) == {"ncu": verdict}
    assert line in node.report


def test_a_sanitizer_watches_a_search_and_the_tests(node, stub):
    stub("tools/compute-sanitizer", f'{TOOL}; exec "$@"')
    assert node.check("--smoke", "initcheck") == {"initcheck": "passed"}
    search, tests = node.calls
    assert re.match("--tool initcheck .*/gpsr run ", search)
    assert re.match("--tool initcheck .*/test-device ", tests)


@pytest.mark.parametrize(
    ("tool", "line", "verdict"),
    [
        ("memcheck", "Invalid __global__ read of size 4 bytes", "FAILED: faults were found"),
        ("racecheck", "Error: Race reported between Write access", "FAILED: faults were found"),
        ("initcheck", "Uninitialized __global__ memory read of size 4 bytes", "FAILED: faults were found"),
        ("synccheck", "Barrier error detected. Divergent thread(s) in warp.", "FAILED: faults were found"),
        ("memcheck", "Error: process didn't terminate successfully", "FAILED: exit status 1"),
        ("memcheck", "Error: Device not supported.", "not run: compute-sanitizer does not support this GPU"),
    ],
)
def test_the_report_says_what_a_sanitizer_found(node, stub, tool, line, verdict):
    stub("tools/compute-sanitizer", f'[ "$2" = {tool} ] && echo "========= {line}"; exit 1')
    assert node.check("--smoke", tool, status=int("FAILED" in verdict)) == {tool: verdict}


@pytest.mark.parametrize(
    ("progress", "verdict"),
    [
        ("true", "FAILED: out of time"),
        (PASSING_TEST, "incomplete: no fault in the search, or in the 1 tests that there was time for"),
    ],
)
def test_a_sanitizer_that_runs_out_of_time_fails_unless_it_got_through_some_tests(node, stub, progress, verdict):
    stub("tools/compute-sanitizer", f'case "$*" in *test-device*) {progress}; exit 124 ;; esac')  # As timeout does.
    assert node.check("--smoke", "racecheck", status=int("FAILED" in verdict)) == {"racecheck": verdict}


def test_a_program_finds_the_packed_libraries_and_those_of_the_tool_that_starts_it(node, stub, program):
    program("gpsr", 'echo "path: $LD_LIBRARY_PATH"')
    stub("tools/compute-sanitizer", f'{TOOL}; LD_LIBRARY_PATH=/of/the/tool exec "$@"')
    node.check("memcheck")
    assert f"path: {node.folder}/gpsr-gpu-check/lib:/of/the/tool\n" in node.report


@pytest.mark.parametrize("has_its_libraries", [True, False])
def test_a_pack_runs_with_the_nodes_glibc_or_its_own(tmp_path, stub, has_its_libraries):
    """The build is a stub, which has left one small program under each name."""
    source = tmp_path / "source"
    for folder in ("scripts", "configs"):
        shutil.copytree(ROOT / folder, source / folder)
    stub("builder/cmake", "true")
    stub("builder/nvcc", "echo 'release 13.0'")
    stub("builder/dpkg-query", "for name; do printf 'installed:%s ' \"$name\"; done")
    (source / "build/pack/bin").mkdir(parents=True)
    cache = f"GPSR_HAS_CUDA:INTERNAL=ON\nCMAKE_CUDA_COMPILER:FILEPATH={tmp_path}/builder/nvcc\n"
    (source / "build/pack/CMakeCache.txt").write_text(cache)
    code = 'extern "C" int puts(const char*); int main() { puts("cuda:0"); delete new int; }'
    subprocess.run(["c++", "-xc++", "-", "-o", tmp_path / "small"], input=code, text=True, check=True)
    for name in ("gpsr", "gpsr-bench", "test-device"):
        shutil.copy(tmp_path / "small", source / "build/pack/bin" / name)
    environment = os.environ | {"PATH": f"{tmp_path}/builder:{os.environ['PATH']}"}
    tarball = subprocess.check_output([source / "scripts/gpu-check"], env=environment, text=True).strip()
    subprocess.run(["tar", "-xzf", tarball], cwd=tmp_path, check=True)

    node = Node(tmp_path)
    if not has_its_libraries:
        stub("tools/ldd", "echo \"version 'GLIBC_9' not found\"")
    assert node.check("devices") == {"devices": "passed"}
    assert "release 13.0" in node.report
    assert (tmp_path / "gpsr-gpu-check/configs/problems/livermore2_half.json").exists()
