package dev.millrace.s3.internal;

import java.io.DataInputStream;
import java.io.IOException;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.core.exception.RetryableException;
import software.amazon.awssdk.services.s3.model.HeadObjectResponse;

/** One version of an object, or a folder, which has no {@code tag}. */
record Entry(long size, Instant modified, @Nullable String tag) implements BasicFileAttributes {
    static final Entry FOLDER = new Entry(0, Instant.EPOCH, null);

    static Entry ofObject(Requests requests, Address object) throws IOException {
        HeadObjectResponse head = requests.about(
                object, s3 -> s3.headObject(ask -> ask.bucket(object.bucket()).key(object.key())));
        return new Entry(head.contentLength(), head.lastModified(), head.eTag());
    }

    /** Every request names this version, so that parts of two are never joined. */
    RemoteBlocks blocks(Requests requests, Address object) {
        return new RemoteBlocks(
                size,
                (from, into) -> requests.about(
                        object,
                        s3 -> s3.getObject(
                                get -> get.bucket(object.bucket())
                                        .key(object.key())
                                        .ifMatch(tag)
                                        .range("bytes=" + from + "-" + (from + into.length - 1)),
                                (response, body) -> {
                                    try {
                                        new DataInputStream(body).readFully(into);
                                        return response;
                                    } catch (IOException e) {
                                        throw RetryableException.create("The answer was cut short", e);
                                    }
                                })));
    }

    /** A listing has milliseconds on some servers, and an object's own time never has. */
    @Override
    public FileTime lastModifiedTime() {
        return FileTime.from(modified.truncatedTo(ChronoUnit.SECONDS));
    }

    @Override
    public FileTime lastAccessTime() {
        return lastModifiedTime();
    }

    @Override
    public FileTime creationTime() {
        return lastModifiedTime();
    }

    @Override
    public boolean isRegularFile() {
        return tag != null;
    }

    @Override
    public boolean isDirectory() {
        return tag == null;
    }

    @Override
    public boolean isSymbolicLink() {
        return false;
    }

    @Override
    public boolean isOther() {
        return false;
    }

    @Override
    public @Nullable Object fileKey() {
        return null;
    }
}
