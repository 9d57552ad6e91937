//! A real OCI registry on loopback.

use rollcage_tests::process::local;
use rollcage_tests::{Process, Scope, Value, eventually, free_port, json, tools};
use std::path::{Path, PathBuf};

pub const USER: &str = "team";
pub const PASSWORD: &str = "open sesame";
const PASSWORD_HASH: &str = "$2a$04$abcdefghijklmnopqrstuu/LVz6MZlItEy42I2juLihZ66HnQx/cy";

/// Something that `plugins/templates/setup` installs.
pub fn installed(name: &str) -> PathBuf {
    let path = tools::cache().join("plugin-tools").join(name);
    assert!(path.exists(), "{} is missing: run plugins/templates/setup", path.display());
    path
}

pub struct Registry {
    pub address: String,
    _process: Process,
    _scope: Scope,
}

impl Registry {
    /// Plain HTTP, and no login.
    pub async fn open() -> Registry {
        Registry::start(Scope::new(), Value::Null, Value::Null).await
    }

    /// TLS with the API server's certificate, and a login.
    pub async fn private(certificate: &Path) -> Registry {
        let scope = Scope::new();
        let users = scope.write("users", format!("{USER}:{PASSWORD_HASH}\n"));
        let tls = json!({"certificate": certificate, "key": certificate.with_extension("key")});
        Registry::start(scope, tls, json!({"htpasswd": {"realm": "test", "path": users}})).await
    }

    async fn start(scope: Scope, tls: Value, auth: Value) -> Registry {
        let address = format!("127.0.0.1:{}", free_port());
        let config = json!({
            "version": "0.1",
            "storage": {"filesystem": {"rootdirectory": scope.path().join("blobs")}},
            "http": {"addr": address, "tls": tls},
            "auth": auth,
        });
        let config = scope.write("registry.yml", config.to_string());
        let process = scope.spawn(local(installed("docker-registry")).arg("serve").arg(config));
        eventually("the registry to listen", || async { tokio::net::TcpStream::connect(&address).await.ok() }).await;
        Registry { address, _process: process, _scope: scope }
    }

    /// A document of an open registry.
    pub async fn get(&self, path: &str) -> Value {
        use tokio::io::{AsyncReadExt, AsyncWriteExt};
        let mut stream = tokio::net::TcpStream::connect(&self.address).await.unwrap();
        let request = format!("GET /v2/{path} HTTP/1.0\r\nAccept: application/vnd.oci.image.manifest.v1+json\r\n\r\n");
        stream.write_all(request.as_bytes()).await.unwrap();
        let mut reply = String::new();
        stream.read_to_string(&mut reply).await.unwrap();
        serde_json::from_str(reply.split_once("\r\n\r\n").unwrap().1).unwrap()
    }
}
