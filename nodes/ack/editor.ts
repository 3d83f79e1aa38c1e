import { defineNode } from "../editor/define-node";

export default defineNode({ name: "ack", fields: {}, inputs: 1, outputs: 1 });
