//! Where `-o` writes, when the name is more than a plain file in a folder of one's own.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::process::Command;

use tempfile::TempDir;

use crate::support::{Finished, THERIAC, entries, finish};

const MODULE: &str = "source_filename = \"m\"\n\ndeclare void @f()\n";
const PRINTED: &str = "; ModuleID = 'in.ll'\nsource_filename = \"m\"\n\ndeclare void @f()\n";

struct Folder(TempDir);

impl Folder {
    fn new() -> Folder {
        let folder = Folder(TempDir::new().unwrap());
        fs::write(folder.0.path().join("in.ll"), MODULE).unwrap();
        folder
    }

    /// Runs a script in which `to NAME` prints the module, with none of the superuser's rights.
    fn shell(&self, script: &str) -> Finished {
        let is_root = self.0.path().metadata().unwrap().uid() == 0;
        let unprivileged = if is_root { "setpriv --bounding-set=-all" } else { "" };
        let to = format!("to() {{ {unprivileged} \"$THERIAC\" opt -S in.ll -o \"$1\"; }}");
        let mut command = Command::new("sh");
        command.args(["-ec", &format!("{to}\n{script}")]).env("THERIAC", THERIAC);
        finish(command.current_dir(&self.0), "")
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn set_mode(&self, mode: u32) {
        fs::set_permissions(&self.0, fs::Permissions::from_mode(mode)).unwrap();
    }
}

#[test]
fn a_descriptor_is_written_at_its_position() {
    let folder = Folder::new();
    folder.shell("ln -s /dev/fd/7 link; ln -s /dev/fd fds").success();
    for name in ["/dev/stdout", "/dev/stderr", "/dev/fd/7", "/proc/self/fd/7", "link", "fds/7"] {
        folder.shell(&format!("(echo first; to {name}; echo last) >out 2>&1 7>&1")).success();
        assert_eq!(folder.read("out"), format!("first\n{PRINTED}last\n"), "{name}");
    }
    folder
        .shell("echo first >out; exec 7>>out; \"$THERIAC\" opt -S in.ll -o /proc/$$/fd/7; :")
        .success();
    assert_eq!(folder.read("out"), format!("first\n{PRINTED}"));
}

#[test]
fn a_descriptor_that_is_closed_or_for_reading_is_refused() {
    let folder = Folder::new();
    for script in ["to /dev/fd/8 8>&-", "to /dev/stdin <in.ll", "to /dev/fd/-1"] {
        assert_eq!(folder.shell(script).status, Some(1), "{script}");
    }
    assert_eq!(folder.read("in.ll"), MODULE);
}

#[test]
fn a_fifo_stays_one() {
    let folder = Folder::new();
    folder.shell("mkfifo pipe; cat pipe >out & to pipe; wait; test -p pipe").success();
    assert_eq!(folder.read("out"), PRINTED);
}

#[test]
fn a_read_only_file_is_kept() {
    let folder = Folder::new();
    folder.shell("echo old >out; chmod a-w out; ln -s out link").success();
    for script in ["to out", "to link", "\"$THERIAC\" opt -S in.ll -o out"] {
        let refused = folder.shell(script);
        assert_eq!(refused.status, Some(1));
        assert!(refused.stderr.to_lowercase().contains("permission denied"), "{}", refused.stderr);
        assert_eq!(folder.read("out"), "old\n");
    }
}

#[test]
fn a_writable_file_in_a_read_only_folder_is_written_whole_or_not_at_all() {
    let folder = Folder::new();
    folder.shell("seq 1000 >long; echo old >short; echo old >kept").success();
    folder.set_mode(0o555);
    let written = folder.shell("to long; to short");
    let new = folder.shell("to new");
    let too_large = folder.shell("seq -f 'declare void @f%g()' 500 >in.ll; ulimit -f 1; to kept");
    folder.set_mode(0o755);
    written.success();
    assert_eq!([folder.read("long"), folder.read("short")], [PRINTED; 2]);
    assert_eq!((new.status, too_large.status), (Some(1), Some(1)));
    assert_eq!(folder.read("kept"), "old\n");
}

#[test]
fn a_hard_link_sees_the_new_contents() {
    let folder = Folder::new();
    folder.shell("echo old >out; ln out other; to out").success();
    assert_eq!(folder.read("other"), PRINTED);
    assert_eq!(entries(folder.0.path()).len(), 3);
}
