package dev.millrace.files.internal.web;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.files.internal.DataFile;
import dev.millrace.internal.Http;
import dev.millrace.streams.SourceException;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.channels.SeekableByteChannel;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A file on a web server. Every answer is checked against the first, so that parts of two versions are never joined. */
public final class WebFile implements DataFile.Contents {
    private static final Pattern RANGE = Pattern.compile("bytes (\\d{1,18})-(\\d{1,18})/(\\d{1,18})");

    private final Http http;
    private final URI address;
    private final Version version;

    /** {@code tag} is the ETag, or else the time of the last change. */
    private record Version(long size, String tag) {}

    private WebFile(Http http, URI address) {
        this.http = http;
        this.address = address;
        // A signed address allows no HEAD.
        version = fetch(0, new byte[1]);
    }

    /** Returns the files in the order given. Each is named by its path below the folder that they share. */
    public static List<DataFile> find(List<URI> addresses, Http http) {
        String first = addresses.get(0).getPath();
        int shared = first.lastIndexOf('/') + 1;
        for (URI address : addresses) {
            while (!address.getPath().regionMatches(0, first, 0, shared)) {
                shared = first.lastIndexOf('/', shared - 2) + 1;
            }
        }
        Map<String, DataFile> files = new LinkedHashMap<>();
        for (URI address : addresses) {
            String name = address.getPath().substring(shared);
            if (files.containsKey(name)) {
                throw new SourceException("Two of the addresses have the path of " + Http.shown(address)
                        + ", by which saved state tells files apart");
            }
            WebFile file = new WebFile(http, address);
            files.put(
                    name,
                    new DataFile(Http.shown(address), name, file.version.size, file.version.tag.hashCode(), file));
        }
        return List.copyOf(files.values());
    }

    @Override
    public SeekableByteChannel open() {
        return new RangedChannel(version.size, (from, into) -> {
            if (!fetch(from, into).equals(version)) {
                throw DataFile.changed(Http.shown(address));
            }
        });
    }

    @Override
    public boolean hasChanged(DataFile file) {
        return false;
    }

    private Version fetch(long from, byte[] into) {
        try {
            return http.get(
                    List.of(address),
                    Map.of(
                            "Range",
                            "bytes=" + from + "-" + (from + into.length - 1),
                            "Accept",
                            "*/*",
                            "Accept-Encoding",
                            "identity"),
                    answer -> read(answer, from, into));
        } catch (Http.Refusal e) {
            String reason = String.valueOf(e.getMessage());
            throw new SourceException("Cannot read " + Http.shown(address) + ": " + reason
                    + (reason.contains("another host") ? "; set allowHosts(...) to let it" : ""));
        } catch (IOException e) {
            throw new SourceException("Cannot read " + Http.shown(address) + ": " + e, e);
        }
    }

    private static Version read(HttpURLConnection answer, long from, byte[] into) throws IOException {
        int status = answer.getResponseCode();
        if (status == 416 || (status == 200 && answer.getContentLengthLong() == 0)) {
            return new Version(0, "");
        }
        Matcher range = RANGE.matcher(String.valueOf(answer.getHeaderField("Content-Range")));
        if (status != 206 || !range.matches() || Long.parseLong(range.group(1)) != from) {
            throw new Http.Refusal(
                    status < 300
                            ? "the server does not give the parts that are asked for; download the file"
                            : "the server answered with status " + status
                                    + (status == 401 || status == 403 ? "; set bearerToken(...) if it needs one" : ""));
        }
        Version version = new Version(
                Long.parseLong(range.group(3)),
                requireNonNullElse(
                        answer.getHeaderField("ETag"), String.valueOf(answer.getHeaderField("Last-Modified"))));
        try (InputStream in = answer.getInputStream()) {
            if (in.readNBytes(into, 0, into.length) < Math.min(into.length, version.size - from)) {
                throw new EOFException("the answer is cut short");
            }
        }
        return version;
    }
}
