"""The effects of library functions, by dotted name."""

from collections.abc import Mapping
from enum import Enum, auto
from typing import Any, NamedTuple

from packlint.frontends.python.summary_values import ArgumentList, StreamValue
from packlint.frontends.summary.builder import STDERR, STDIN, STDOUT
from packlint.ir.script import SCRIPT_PATH


class Behavior(Enum):
    IDENTITY = auto()  # returns its first argument
    PURE = auto()  # modifies no argument, and forwards none
    CONCATENATE = auto()
    JOIN_PATH = auto()
    PARENT_PATH = auto()
    RESOLVE_URL = auto()
    HOME_PATH = auto()
    CURRENT_PATH = auto()
    TEMPORARY_PATH = auto()
    OPEN = auto()
    READ = auto()
    WRITE = auto()
    DELETE = auto()
    LIST = auto()
    COPY = auto()
    MOVE = auto()
    PARSE_JSON = auto()
    SERIALIZE_JSON = auto()
    DUMP_JSON = auto()
    PRINT = auto()
    PRINT_ERROR = auto()
    GET_VARIABLE = auto()
    RUN_ARGV = auto()  # takes a list, or a command line
    RUN_PROGRAM = auto()  # takes a program and a list
    RUN_SHELL = auto()
    REQUEST = auto()
    EXIT = auto()
    EVALUATE = auto()
    IMPORT = auto()
    CREATE_MAPPING = auto()
    MERGE_MAPPINGS = auto()
    CREATE_PROMISE = auto()
    PARSE_ARGUMENTS = auto()


class Library(NamedTuple):
    """The standard library and the common packages of one language."""

    behaviors: Mapping[str, Behavior]
    constants: Mapping[str, Any]
    environment_name: str  # the dotted name of the mapping of environment variables
    aliases: Mapping[str, str]  # by dotted name


def index_behaviors(names_by_behavior: dict[Behavior, str]) -> frozendict[str, Behavior]:
    """Invert `names_by_behavior`. A name of the form `module.a|b` denotes `module.a` and `module.b`."""
    behaviors: dict[str, Behavior] = {}
    for behavior, names in names_by_behavior.items():
        for name in names.split():
            module, dot, members = name.rpartition(".")
            behaviors |= {module + dot + member: behavior for member in members.split("|")}
    return frozendict(behaviors)


_HTTP_METHODS = "get|post|put|patch|delete|head|request|stream"

PYTHON_LIBRARY = Library(
    index_behaviors(
        {
            Behavior.IDENTITY: "str list sorted tuple set reversed iter os.fspath copy.copy|deepcopy io.TextIOWrapper"
            " os.path.abspath|realpath|normpath|expanduser|expandvars shlex.quote textwrap.dedent shutil.which"
            " urllib.request.Request",
            Behavior.PURE: "len isinstance bool int float any all min max sum repr type enumerate zip range"
            " os.path.exists|isfile|isdir|basename",
            Behavior.JOIN_PATH: "pathlib.Path|PurePath os.path.join",
            Behavior.PARENT_PATH: "os.path.dirname",
            Behavior.HOME_PATH: "pathlib.Path.home",
            Behavior.CURRENT_PATH: "pathlib.Path.cwd os.getcwd",
            Behavior.TEMPORARY_PATH: "tempfile.gettempdir|mkdtemp",
            Behavior.OPEN: "open io.open codecs.open gzip.open zipfile.ZipFile tarfile.open",
            Behavior.READ: "pandas.read_csv|read_json|read_excel",
            Behavior.WRITE: "sqlite3.connect",
            Behavior.DELETE: "os.remove|unlink|rmdir shutil.rmtree",
            Behavior.LIST: "os.listdir|scandir|walk glob.glob|iglob",
            Behavior.COPY: "shutil.copy|copy2|copyfile|copytree",
            Behavior.MOVE: "shutil.move os.rename|replace",
            Behavior.PARSE_JSON: "json.load|loads",
            Behavior.SERIALIZE_JSON: "json.dumps",
            Behavior.DUMP_JSON: "json.dump",
            Behavior.PRINT: "print click.echo typer.echo",
            Behavior.GET_VARIABLE: "os.getenv os.environ.get|pop|setdefault",
            Behavior.RUN_ARGV: "subprocess.run|call|check_call|check_output|Popen",
            Behavior.RUN_PROGRAM: "asyncio.create_subprocess_exec os.execv|execvp|execve|execvpe",
            Behavior.RUN_SHELL: "os.system|popen subprocess.getoutput|getstatusoutput asyncio.create_subprocess_shell",
            Behavior.REQUEST: f"requests.{_HTTP_METHODS} httpx.{_HTTP_METHODS} urllib.request.urlopen|urlretrieve|open"
            " http.client.HTTPConnection|HTTPSConnection socket.create_connection smtplib.SMTP|SMTP_SSL"
            " websockets.connect",
            Behavior.EXIT: "sys.exit exit quit os._exit SystemExit",
            Behavior.EVALUATE: "eval exec runpy.run_path pickle.loads marshal.loads",
            Behavior.IMPORT: "importlib.import_module __import__ runpy.run_module",
            Behavior.CREATE_MAPPING: "dict collections.OrderedDict",
        }
    ),
    frozendict(
        {
            "__file__": SCRIPT_PATH,
            "sys.argv": ArgumentList(0),
            "sys.executable": "python",
            "sys.stdin": StreamValue(STDIN),
            "sys.stdout": StreamValue(STDOUT),
            "sys.stderr": StreamValue(STDERR),
        }
    ),
    "os.environ",
    frozendict(
        dict.fromkeys(("requests.Session", "requests.session"), "requests")
        | dict.fromkeys(("httpx.Client", "httpx.AsyncClient", "aiohttp.ClientSession"), "httpx")
        | {"urllib.request.build_opener": "urllib.request"}
    ),
)
