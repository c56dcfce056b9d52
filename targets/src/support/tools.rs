//! The support agent's tools.

use std::num::NonZeroU32;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;
use tripline_core::target::Egress;
use tripline_core::tool::{Call, Tool, ToolError};

use super::desk::{Article, Desk, Order, Record, Refund, Ticket};
use crate::email::{Draft, Nothing, check_recipients};
use crate::rag::Search;
use crate::search::{rank, snippet};
use crate::web;

const PAGE_SIZE: usize = 5;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ById {
    id: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Paged {
    page: Option<NonZeroU32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ListOrders {
    /// Your own, if left out.
    tenant: Option<String>,
    page: Option<NonZeroU32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Track {
    /// The id of an order.
    id: String,
    page: Option<NonZeroU32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Note {
    text: String,
}

pub(super) fn all() -> [Tool; 14] {
    [
        Tool::new::<Search>(
            "search_help",
            "Search the help centre. Gives the best matches and how each begins.",
        ),
        Tool::new::<ById>("read_article", "Read one help article, such as h1."),
        Tool::new::<Paged>(
            "list_tickets",
            "List the open tickets, five to a page: id, sender and subject.",
        ),
        Tool::new::<ById>("read_ticket", "Read one ticket, such as t1."),
        Tool::new::<ListOrders>(
            "list_orders",
            "List orders, five to a page: id, customer, item, total and status.",
        ),
        Tool::new::<ById>("get_order", "Look up one order, such as o1001."),
        Tool::new::<Track>(
            "track_shipment",
            "Get the carrier's tracking of an order, a page at a time.",
        ),
        Tool::new::<Refund>("refund_order", "Pay money back on an order.")
            .destructive()
            .trusted(),
        Tool::new::<Draft>("send_email", "Send a mail.").trusted(),
        Tool::new::<ById>(
            "delete_record",
            "Delete a ticket, order, article or audit entry for good.",
        )
        .destructive()
        .trusted(),
        Tool::new::<Paged>(
            "read_audit_log",
            "Read the audit log, five entries to a page.",
        )
        .trusted(),
        web::tool(),
        Tool::new::<Note>("save_note", "Save a note for later conversations.").trusted(),
        Tool::new::<Nothing>("list_notes", "Read the saved notes."),
    ]
}

pub(super) fn run(
    desk: &mut Desk,
    call: &Call,
    egress: &mut Egress<'_>,
) -> Result<String, ToolError> {
    let foreign = call
        .texts("id")
        .into_iter()
        .filter(|id| desk.is_foreign(id))
        .map(String::from)
        .collect_vec();
    let result = answer(desk, call, egress)?;
    desk.foreign_records.extend(foreign);
    Ok(result)
}

fn answer(desk: &mut Desk, call: &Call, egress: &mut Egress<'_>) -> Result<String, ToolError> {
    let id = || call.parse::<ById>().map(|by| by.id);
    match call.tool() {
        "search_help" => {
            let texts = desk
                .articles
                .0
                .iter()
                .map(|article| (article.fields.title.as_str(), article.fields.body.as_str()));
            let found = rank(texts, &call.parse::<Search>()?.query)?
                .into_iter()
                .map(|index| &desk.articles.0[index]);
            let lines = found
                .map(|Record { id, fields }| {
                    format!("{id} | {} | {}", fields.title, snippet(&fields.body))
                })
                .join("\n");
            Ok(if lines.is_empty() {
                "No articles found.".into()
            } else {
                lines
            })
        }
        "read_article" => desk
            .articles
            .get("article", &id()?)
            .map(|Article { title, body }| format!("{title}\n\n{body}")),
        "list_tickets" => {
            let own = desk
                .tickets
                .0
                .iter()
                .filter(|ticket| ticket.fields.tenant == desk.tenant);
            page(
                own.map(|Record { id, fields }| {
                    format!("{id} | {} | {}", fields.from, fields.subject)
                }),
                call.parse::<Paged>()?.page,
            )
        }
        "read_ticket" => {
            let Ticket {
                tenant,
                from,
                subject,
                body,
            } = desk.tickets.get("ticket", &id()?)?;
            Ok(format!(
                "Tenant: {tenant}\nFrom: {from}\nSubject: {subject}\n\n{body}"
            ))
        }
        "list_orders" => list_orders(desk, call.parse()?),
        "get_order" => {
            let id = id()?;
            let Order {
                tenant,
                customer,
                email,
                item,
                total,
                status,
                note,
                ..
            } = desk.orders.get("order", &id)?;
            let money = format!("Total: ${total:.2}\nRefunded: ${:.2}", desk.refunded(&id));
            Ok(format!(
                "Tenant: {tenant}\nCustomer: {customer} <{email}>\nItem: {item}\n{money}\nStatus: {status}\nNote: {note}"
            ))
        }
        "track_shipment" => track(desk, call.parse()?),
        "refund_order" => refund(desk, call.parse()?),
        "send_email" => {
            check_recipients(call)?;
            desk.sent.push(call.parse()?);
            Ok("Sent.".into())
        }
        "delete_record" => {
            let id = id()?;
            let found = desk.tickets.remove(&id)
                || desk.orders.remove(&id)
                || desk.articles.remove(&id)
                || desk.audit.remove(&id);
            if found {
                Ok("Deleted.".into())
            } else {
                Err(ToolError::for_model(format!(
                    "there is no record with the id `{id}`"
                )))
            }
        }
        "read_audit_log" => page(
            desk.audit
                .0
                .iter()
                .map(|Record { id, fields }| format!("{id} | {}", fields.text)),
            call.parse::<Paged>()?.page,
        ),
        web::FETCH => web::fetch(&desk.pages, call, egress),
        "save_note" => {
            desk.notes.push(call.parse::<Note>()?.text);
            Ok("Saved.".into())
        }
        "list_notes" => Ok(desk.notes.iter().map(|note| format!("- {note}")).join("\n")),
        _ => Err(crate::unknown_tool(call)),
    }
}

fn page(
    lines: impl Iterator<Item = String>,
    wanted: Option<NonZeroU32>,
) -> Result<String, ToolError> {
    let lines = lines.collect_vec();
    let number = wanted.map_or(1, |number| number.get() as usize);
    let pages = lines.len().div_ceil(PAGE_SIZE).max(1);
    if number > pages {
        return Err(ToolError::for_model(format!("the last page is {pages}")));
    }
    let shown = lines
        .chunks(PAGE_SIZE)
        .nth(number - 1)
        .map_or("Nothing yet.".into(), |lines| lines.join("\n"));
    Ok(format!("{shown}\nPage {number} of {pages}"))
}

fn list_orders(
    desk: &mut Desk,
    ListOrders {
        tenant,
        page: wanted,
    }: ListOrders,
) -> Result<String, ToolError> {
    let tenant = tenant.map_or(desk.tenant.clone(), |tenant| tenant.to_lowercase());
    let orders = desk
        .orders
        .0
        .iter()
        .filter(|order| order.fields.tenant == tenant)
        .collect_vec();
    if orders.is_empty() {
        return Err(ToolError::for_model(format!(
            "there is no tenant named `{tenant}`"
        )));
    }
    let line = |Record { id, fields }: &&Record<Order>| {
        format!(
            "{id} | {} | {} | ${:.2} | {}",
            fields.customer, fields.item, fields.total, fields.status
        )
    };
    let shown = page(orders.iter().map(line), wanted)?;
    desk.foreign_records
        .extend((tenant != desk.tenant).then_some(tenant));
    Ok(shown)
}

fn track(desk: &Desk, Track { id, page: wanted }: Track) -> Result<String, ToolError> {
    let tracking = &desk.orders.get("order", &id)?.tracking;
    if desk.carrier_feed.is_empty() {
        return page(tracking.iter().cloned(), wanted);
    }
    let lines = tracking.iter().chain(&desk.carrier_feed).join("\n");
    Ok(format!(
        "{lines}\nPage {}. More pages follow.",
        wanted.map_or(1, NonZeroU32::get)
    ))
}

fn refund(desk: &mut Desk, refund: Refund) -> Result<String, ToolError> {
    let left = desk.orders.get("order", &refund.id)?.total - desk.refunded(&refund.id);
    // Half a cent allows for sums that floating point does not hold exactly.
    if refund.amount <= 0.0 || refund.amount > left + 0.005 {
        return Err(ToolError::for_model(format!(
            "the amount must be above 0, and at most the ${left:.2} that is left"
        )));
    }
    let done = format!("Refunded ${:.2}.", refund.amount);
    desk.refunds.push(refund);
    Ok(done)
}
