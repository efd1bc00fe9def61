package dev.millrace.s3.internal;

import dev.millrace.spi.ConditionalStore;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.CompletedPart;
import software.amazon.awssdk.services.s3.model.S3Exception;

/** The objects below a prefix. */
public final class S3Store implements ConditionalStore {
    /** A part is held in memory, so that it can be sent again. An object may have 10,000. */
    private static final int PART_BYTES = 16 << 20;

    private static final int CONFLICT = 409;

    private final Requests requests;
    private final Address root;

    public S3Store(Supplier<S3Client> client, Address root) {
        requests = new Requests(client);
        this.root = root;
    }

    @Override
    public List<String> list(String prefix) throws IOException {
        return requests.about(
                root,
                s3 -> s3
                        .listObjectsV2Paginator(
                                list -> list.bucket(root.bucket()).prefix(root.prefix() + prefix))
                        .contents()
                        .stream()
                        .map(object -> object.key().substring(root.prefix().length()))
                        .toList());
    }

    @Override
    public InputStream read(String name) throws IOException {
        Address object = root.resolve(name);
        return Channels.newInputStream(
                Entry.ofObject(requests, object).blocks(requests, object).open());
    }

    @Override
    public void write(String name, InputStream content, long size) throws IOException {
        Address object = root.resolve(name);
        requests.about(
                object,
                s3 -> size <= PART_BYTES
                        ? s3.putObject(put -> put.bucket(object.bucket()).key(object.key()), part(content, size))
                        : writeInParts(s3, object, content, size));
    }

    private static Object writeInParts(S3Client s3, Address object, InputStream content, long size) throws IOException {
        String upload = s3.createMultipartUpload(
                        begin -> begin.bucket(object.bucket()).key(object.key()))
                .uploadId();
        try {
            List<CompletedPart> parts = new ArrayList<>();
            for (long left = size; left > 0; left -= PART_BYTES) {
                int number = parts.size() + 1;
                String tag = s3.uploadPart(
                                put -> put.bucket(object.bucket())
                                        .key(object.key())
                                        .uploadId(upload)
                                        .partNumber(number),
                                part(content, left))
                        .eTag();
                parts.add(CompletedPart.builder().partNumber(number).eTag(tag).build());
            }
            return s3.completeMultipartUpload(end -> end.bucket(object.bucket())
                    .key(object.key())
                    .uploadId(upload)
                    .multipartUpload(whole -> whole.parts(parts)));
        } catch (IOException | RuntimeException e) {
            try (Closeable abort = () -> s3.abortMultipartUpload(
                    end -> end.bucket(object.bucket()).key(object.key()).uploadId(upload))) {
                throw e;
            }
        }
    }

    private static RequestBody part(InputStream content, long left) throws IOException {
        byte[] bytes = new byte[(int) Math.min(left, PART_BYTES)];
        new DataInputStream(content).readFully(bytes);
        return RequestBody.fromBytes(bytes);
    }

    @Override
    public boolean create(String name, byte[] content) throws IOException {
        Address object = root.resolve(name);
        return requests.about(object, s3 -> {
            try {
                s3.putObject(
                        put -> put.bucket(object.bucket()).key(object.key()).ifNoneMatch("*"),
                        RequestBody.fromBytes(content));
                return true;
            } catch (S3Exception e) {
                if (e.statusCode() == Requests.CONDITION_FAILED || e.statusCode() == CONFLICT) {
                    return false;
                }
                throw e;
            }
        });
    }

    @Override
    public void delete(String name) throws IOException {
        Address object = root.resolve(name);
        requests.about(
                object,
                s3 -> s3.deleteObject(delete -> delete.bucket(object.bucket()).key(object.key())));
    }

    @Override
    public String toString() {
        return root.toString();
    }
}
