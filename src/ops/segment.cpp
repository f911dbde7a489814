#include "ops/sparse_softmax.hpp"
#include "primitives/composition.hpp"
#include "primitives/segments.hpp"

namespace xp::detail {
namespace {

const char* name_of(Segment kind) {
  constexpr const char* names[] = {"xp::segment_sum", "xp::segment_max", "xp::segment_mean",
                                   "xp::segment_softmax"};
  return names[static_cast<int>(kind)];
}

}  // namespace

Array segment_softmax_with(const Array& data, const IndexOperand& given_ids, int64_t num_segments,
                           const SegmentSoftmaxOptions& options, Destination destination) {
  const IndexOptions indexing{options.indices, options.deterministic};
  if (!options.scale && !options.weights && !options.denominator)
    return segment(Segment::softmax, data, given_ids, num_segments, indexing, destination);
  const Call call(name_of(Segment::softmax), {{"data", &data}, {"ids", &given_ids.array}},
                  destination);
  // The general softmax takes the same data and ids as the plain one.
  const primitives::BySegment plain{Segment::softmax, num_segments, {given_ids, indexing}};
  plain.infer(call.name(), {&data, &given_ids.array});
  if (is_capturing()) {
    return deliver(call, captured_segment_softmax(call, data, given_ids, num_segments, options),
                   destination);
  }
  Indexer ids(call, "ids", given_ids.array, plain.indexing, "the segments", 0, num_segments);
  ids.verify();
  return deliver(call, general_segment_softmax(call, data, ids, options), destination);
}

Array segment(Segment kind, const Array& data, const IndexOperand& ids, int64_t num_segments,
              const IndexOptions& options, Destination destination) {
  const Call call(name_of(kind), {{"data", &data}, {"ids", &ids.array}}, destination);
  return apply(call, primitives::BySegment{kind, num_segments, {ids, options}}, {&data, &ids.array},
               destination);
}

}  // namespace xp::detail
