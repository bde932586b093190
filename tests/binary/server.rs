//! A fake API server on loopback that serves the objects of a fixture.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::Receiver;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// With the query.
    pub path: String,
    /// `name: value`, the name in lower case.
    pub headers: Vec<String>,
    pub body: String,
}

#[derive(Clone)]
pub enum Reply {
    /// Whatever the objects give.
    Usual,
    Status(u16),
    Json(Value),
    Text(u16, String),
    RetryAfter(u32),
    /// Less than was promised.
    Cut(&'static str),
    /// This, and then nothing for as long as the client stays.
    Stream(String),
    /// Nothing until the receiver yields a text, and then that as a stream.
    Later(Arc<Mutex<Receiver<String>>>),
    Silence,
}

pub struct Server {
    pub address: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

pub fn objects_of(fixture: &str) -> Vec<Value> {
    let path = format!("{}/fixtures/{fixture}/recording.json", env!("CARGO_MANIFEST_DIR"));
    let recording: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let reads = recording["reads"].as_array().unwrap().iter();
    reads.filter_map(|read| read["answer"]["objects"].as_array()).flatten().cloned().collect()
}

impl Server {
    pub fn of(fixture: &str) -> Self {
        Self::start(objects_of(fixture), |_| Reply::Usual)
    }

    /// For tests of credentials, which are sent only over TLS.
    pub fn over_tls(fixture: &str) -> Self {
        Self::start_tls(objects_of(fixture), |_| Reply::Usual).0
    }

    pub fn start(objects: Vec<Value>, handle: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        Self::listen("http", objects, handle, |stream| stream)
    }

    /// Also gives its certificate, which is signed by itself.
    pub fn start_tls(
        objects: Vec<Value>,
        handle: impl Fn(&Request) -> Reply + Send + Sync + 'static,
    ) -> (Self, String) {
        let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        let key = made.signing_key.serialize_der().try_into().unwrap();
        #[allow(deprecated, reason = "ring is the one provider that the plugin is built with")]
        let config = rustls::ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
        let config = config
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(vec![made.cert.der().clone()], key);
        let config = Arc::new(config.unwrap());
        let wrap =
            move |stream| rustls::StreamOwned::new(rustls::ServerConnection::new(config.clone()).unwrap(), stream);
        (Self::listen("https", objects, handle, wrap), made.cert.pem())
    }

    fn listen<S: Read + Write + Send + 'static>(
        scheme: &str,
        objects: Vec<Value>,
        handle: impl Fn(&Request) -> Reply + Send + Sync + 'static,
        wrap: impl Fn(TcpStream) -> S + Send + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server =
            Self { address: format!("{scheme}://{}", listener.local_addr().unwrap()), requests: Arc::default() };
        let shared = Arc::new((objects, handle, server.requests.clone()));
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten().map(wrap) {
                let shared = shared.clone();
                std::thread::spawn(move || {
                    let (objects, handle, requests) = &*shared;
                    let request = read(&mut stream)?;
                    requests.lock().unwrap().push(request.clone());
                    let reply = match handle(&request) {
                        Reply::Usual => usual(objects, &request.path),
                        reply => reply,
                    };
                    write(&mut stream, reply).ok()
                });
            }
        });
        server
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    pub fn was_asked_for(&self, part: &str) -> bool {
        self.requests().iter().any(|request| request.path.contains(part))
    }
}

fn read(stream: impl Read) -> Option<Request> {
    let mut reader = BufReader::new(stream);
    let head: Vec<_> = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let (first, headers) = head.split_first()?;
    let length = headers.iter().find_map(|header| header.strip_prefix("content-length: ")?.parse().ok());
    let mut body = String::new();
    reader.take(length.unwrap_or(0)).read_to_string(&mut body).ok()?;
    let mut words = first.split(' ').map(str::to_owned);
    Some(Request { method: words.next()?, path: words.next()?, headers: headers.to_vec(), body })
}

fn write(stream: &mut (impl Read + Write), reply: Reply) -> std::io::Result<()> {
    let (status, extra, body) = match reply {
        Reply::Json(value) => (200, String::new(), value.to_string()),
        Reply::Text(status, text) => (status, String::new(), text),
        Reply::Status(status) => (status, String::new(), json!({"kind": "Status", "message": "refused"}).to_string()),
        Reply::RetryAfter(seconds) => (429, format!("retry-after: {seconds}\r\n"), String::new()),
        Reply::Cut(text) => return write!(stream, "HTTP/1.1 200 -\r\ncontent-length: 9999\r\n\r\n{text}"),
        Reply::Stream(text) => {
            return write!(stream, "HTTP/1.1 200 -\r\n\r\n{text}").and_then(|()| write(stream, Reply::Silence));
        }
        Reply::Later(texts) => {
            write!(stream, "HTTP/1.1 200 -\r\n\r\n")?;
            let text = texts.lock().unwrap().recv().unwrap_or_default();
            return write!(stream, "{text}").and_then(|()| write(stream, Reply::Silence));
        }
        Reply::Usual | Reply::Silence => return stream.read_to_end(&mut Vec::new()).map(drop),
    };
    write!(stream, "HTTP/1.1 {status} -\r\n{extra}connection: close\r\ncontent-length: {}\r\n\r\n{body}", body.len())?;
    stream.flush()
}

fn plural(object: &Value) -> String {
    format!("{}s", object["kind"].as_str().unwrap().to_lowercase())
}

fn usual(objects: &[Value], target: &str) -> Reply {
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let parts: Vec<_> = path.split('/').skip(1).collect();
    let rest = match parts.as_slice() {
        ["api" | "apis"] => return Reply::Json(discovery(objects)),
        ["api", _, rest @ ..] | ["apis", _, _, rest @ ..] => rest,
        _ => return Reply::Status(404),
    };
    let (namespace, rest) =
        if let ["namespaces", namespace, rest @ ..] = rest { (Some(*namespace), rest) } else { (None, rest) };
    let in_scope = |it: &&Value| {
        Some(&&*plural(it)) == rest.first() && namespace.is_none_or(|name| it["metadata"]["namespace"] == name)
    };
    let mut found = objects.iter().filter(in_scope);
    match rest {
        [_, name] => {
            found.find(|it| it["metadata"]["name"] == *name).map_or(Reply::Status(404), |it| Reply::Json(it.clone()))
        }
        [_, _, "log"] => Reply::Text(200, "starting\nFATAL: no database\n".into()),
        _ => {
            let name = query.split('&').find_map(|part| part.strip_prefix("fieldSelector=metadata.name%3D"));
            let items: Vec<_> = found.filter(|it| name.is_none_or(|name| it["metadata"]["name"] == name)).collect();
            Reply::Json(json!({"metadata": {"resourceVersion": "7"}, "items": items}))
        }
    }
}

fn discovery(objects: &[Value]) -> Value {
    let group = |object: &Value| {
        let (group, version) = object["apiVersion"].as_str()?.split_once('/')?;
        let resource =
            json!({"resource": plural(object), "responseKind": {"kind": object["kind"]}, "scope": "Namespaced"});
        Some(json!({"metadata": {"name": group}, "versions": [{"version": version, "resources": [resource]}]}))
    };
    json!({"items": objects.iter().filter_map(group).collect::<Vec<_>>()})
}
