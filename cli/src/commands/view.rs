//! `warploom view`.

use std::fs::File;
use std::path::PathBuf;
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, anyhow, ensure};
use tiny_http::{Header, Method, Response, Server};

/// The only address that Perfetto's UI may fetch a trace from.
const ADDRESS: &str = "127.0.0.1:9001";
const UI: &str = "https://ui.perfetto.dev";
const PATH: &str = "/warploom.pftrace";

/// Open a trace in Perfetto's UI. The trace goes to your browser only, over loopback
#[derive(clap::Args)]
pub struct View {
    /// A file that --trace wrote
    trace: PathBuf,

    /// Print the link, and start no browser
    #[arg(long)]
    no_browser: bool,
}

impl View {
    pub fn execute(self) -> Result<ExitCode> {
        let file = File::open(&self.trace)
            .with_context(|| format!("cannot read {}", self.trace.display()))?;
        ensure!(
            file.metadata()?.is_file(),
            "{} is not a trace file",
            self.trace.display()
        );
        let server = Server::http(ADDRESS).map_err(|cause| {
            anyhow!("cannot listen on {ADDRESS}, which Perfetto requires: {cause}")
        })?;
        let link = format!("{UI}/#!/?url=http://{ADDRESS}{PATH}");
        super::show(format_args!("Waiting for a browser to open {link}\n"))?;
        if !self.no_browser {
            // Without a desktop, the user has the link.
            _ = Command::new("xdg-open")
                .arg(&link)
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn();
        }

        let header = |name: &str, value: &str| {
            Header::from_bytes(name, value).map_err(|()| anyhow!("bad header {name}"))
        };
        let allow = header("Access-Control-Allow-Origin", UI)?;
        for request in server.incoming_requests() {
            // Another name for this address could be a foreign page's.
            let is_local = request
                .headers()
                .iter()
                .any(|it| it.field.equiv("Host") && it.value == ADDRESS);
            match request.method() {
                Method::Get if is_local && request.url() == PATH => {
                    request
                        .respond(Response::from_file(file).with_header(allow))
                        .context("cannot send the trace")?;
                    break;
                }
                Method::Options => {
                    let private = header("Access-Control-Allow-Private-Network", "true")?;
                    _ = request.respond(
                        Response::empty(204)
                            .with_header(allow.clone())
                            .with_header(private),
                    );
                }
                _ => _ = request.respond(Response::empty(404)),
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}
