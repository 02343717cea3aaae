//! A loopback HTTP server that plays a list of responses.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};

pub struct Server {
    pub url: String,
    requests: Receiver<String>,
}

pub fn response(status: u16, length: usize, body: &[u8]) -> Vec<u8> {
    [format!("HTTP/1.0 {status} Status\r\nContent-Length: {length}\r\n\r\n").as_bytes(), body]
        .concat()
}

impl Server {
    /// Answers one request with each response, and then stops listening.
    pub fn start(responses: Vec<Vec<u8>>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (sender, requests) = channel();
        std::thread::spawn(move || {
            for response in responses {
                let (mut stream, _) = listener.accept().unwrap();
                let head = BufReader::new(&stream)
                    .lines()
                    .map(Result::unwrap)
                    .take_while(|line| !line.is_empty());
                _ = sender.send(head.collect::<Vec<_>>().join("\n"));
                _ = stream.write_all(&response);
            }
        });
        Self { url, requests }
    }

    /// The heads of the requests so far.
    pub fn requests(&self) -> Vec<String> {
        self.requests.try_iter().collect()
    }
}
