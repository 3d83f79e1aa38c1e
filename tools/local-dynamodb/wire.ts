/** DynamoDB's JSON as it travels: binary is base64 text and times are epoch seconds. */
export type Json = Record<string, unknown>;

export interface AttributeValue {
  S?: string;
  N?: string;
  B?: string;
  BOOL?: boolean;
  NULL?: boolean;
  SS?: string[];
  NS?: string[];
  BS?: string[];
  L?: AttributeValue[];
  M?: Item;
}

export type Item = Record<string, AttributeValue>;

export type KeySchema = { AttributeName: string; KeyType: string }[];

export interface AttributeDefinition {
  AttributeName: string;
  AttributeType: string;
}

export interface IndexDescription extends Json {
  IndexName: string;
  KeySchema: KeySchema;
}

export interface StreamSpecification {
  StreamEnabled: boolean;
  StreamViewType?: string;
}

export interface TableDescription extends Json {
  TableName: string;
  TableArn: string;
  KeySchema: KeySchema;
  AttributeDefinitions: AttributeDefinition[];
  GlobalSecondaryIndexes?: IndexDescription[];
  LocalSecondaryIndexes?: IndexDescription[];
  BillingModeSummary?: { BillingMode: string };
  StreamSpecification?: StreamSpecification;
}

export function keyOf(item: Item, schema: KeySchema): Item {
  return Object.fromEntries(schema.map(({ AttributeName }) => [AttributeName, item[AttributeName]!]));
}
