//! HTTPS servers on loopback that borrow the API server's certificate.

use crate::Task;
use hyper::body::{Body, Incoming};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use std::path::Path;
use std::sync::Arc;

#[allow(deprecated, reason = "ring is the provider that kube is built with")]
pub(crate) fn cryptography() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}

/// The API server's certificate, then its authority's.
pub(crate) fn certificates(folder: &Path) -> Vec<CertificateDer<'static>> {
    let found = CertificateDer::pem_file_iter(folder.join("apiserver.crt")).and_then(Iterator::collect);
    found.expect("the API server wrote its certificate")
}

/// Serves until the task is dropped, and returns the port. A handler's error closes the connection with no reply.
pub(crate) fn serve_tls<H, F, B>(folder: &Path, handler: H) -> (u16, Task)
where
    H: Fn(http::Request<Incoming>) -> F + Clone + Send + 'static,
    F: Future<Output = anyhow::Result<http::Response<B>>> + Send,
    B: Body<Data: Send, Error: Into<Box<dyn std::error::Error + Send + Sync>>> + Send + 'static,
{
    let key = PrivateKeyDer::from_pem_file(folder.join("apiserver.key")).expect("the API server wrote its key");
    let builder = rustls::ServerConfig::builder_with_provider(cryptography().into());
    let builder = builder.with_safe_default_protocol_versions().expect("ring supports them");
    let config = builder.with_no_client_auth().with_single_cert(certificates(folder), key);
    let acceptor = tokio_rustls::TlsAcceptor::from(Arc::new(config.expect("the key fits the certificate")));
    let listener = std::net::TcpListener::bind("127.0.0.1:0").expect("a free port");
    let port = listener.local_addr().expect("it is bound").port();
    listener.set_nonblocking(true).expect("it is a socket");
    let task = Task::spawn(async move {
        let listener = tokio::net::TcpListener::from_std(listener).expect("it is a socket");
        let mut connections = tokio::task::JoinSet::new();
        while let Ok((stream, _)) = listener.accept().await {
            while connections.try_join_next().is_some() {}
            let _ = stream.set_nodelay(true);
            let (handshake, service) = (acceptor.accept(stream), hyper::service::service_fn(handler.clone()));
            connections.spawn(async move {
                let Ok(stream) = handshake.await else { return };
                let stream = hyper_util::rt::TokioIo::new(stream);
                let _ = hyper::server::conn::http1::Builder::new().serve_connection(stream, service).await;
            });
        }
    });
    (port, task)
}
